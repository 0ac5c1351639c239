import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { ModelError } from '../index';
import type { ChatModel, ModelDelta, ModelOption, ModelReply, ModelRequest } from '../index';
import { toChatModel } from '../models/to-chat-model';
import { comparable } from './recording';
import type { Exchange, Recording, RecordingOptions } from './recording';

/**
 * Passes requests to a real model, and writes each exchange to a JSON file for `replayModel`. The first exchange
 * replaces the file. It works above HTTP, so it never sees a key or a header.
 *
 * @example recordModel('deepseek:deepseek-v4-flash', 'test/recordings/booking.json')
 */
export function recordModel(source: ModelOption, file: string, options: RecordingOptions = {}): ChatModel {
  const model = toChatModel(source);
  // A recording is committed, and the address may be a private one.
  const recording: Recording = { info: model.info && { ...model.info, origin: undefined }, exchanges: [] };

  function save(exchange: Exchange): void {
    recording.exchanges.push(structuredClone(exchange));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${JSON.stringify(recording, null, 2)}\n`);
  }

  return {
    info: model.info,
    check: (setup) => model.check?.(setup),
    warnings: (setup) => model.warnings?.(setup) ?? [],

    async generate(asked): Promise<ModelReply> {
      const request = comparable(asked, options);
      const deltas: ModelDelta[] | undefined = asked.onDelta && [];
      const onDelta: ModelRequest['onDelta'] = deltas && ((delta) => (deltas.push(delta), asked.onDelta!(delta)));
      try {
        const reply = await model.generate({ ...asked, onDelta });
        save({ request, deltas, reply });
        return reply;
      } catch (error) {
        if (error instanceof ModelError) {
          const { message, provider, status, code, retryable, refused, tokens } = error;
          save({ request, deltas, error: { message, provider, status, code, retryable, refused, tokens } });
        }
        throw error;
      }
    },
  };
}
