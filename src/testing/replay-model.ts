import { readFileSync } from 'node:fs';
import { ModelError, UsageError } from '../index';
import type { ChatModel, ModelReply } from '../index';
import { excerpt } from '../json/excerpt';
import { comparable } from './recording';
import type { Recording, RecordingOptions } from './recording';

export interface ReplayedModel extends ChatModel {
  /** Throws if a recorded exchange was not asked for. */
  assertDone(): void;
}

interface Difference {
  path: string;
  recorded: unknown;
  asked: unknown;
}

/**
 * Answers from a file that `recordModel` wrote, with no network and no key. Each exchange is used once, in any order.
 * A request that was not recorded throws a `UsageError` that shows where it differs.
 */
export function replayModel(file: string, options: RecordingOptions = {}): ReplayedModel {
  const { info, exchanges: unused } = readRecording(file);
  const total = unused.length;

  return {
    info,

    async generate(asked): Promise<ModelReply> {
      asked.signal?.throwIfAborted();
      const request = comparable(asked, options);
      const differences = unused.map((exchange) => differencesOf(exchange.request, request, 'request'));
      const index = differences.findIndex((found) => found.length === 0);
      if (index < 0) {
        const [nearest] = differences.sort((one, other) => one.length - other.length);
        const why = nearest ? describe(nearest[0]) : `Its ${total} exchange(s) have all been used.`;
        throw new UsageError(`${file} has no reply for this request. ${why}\nIf the change is meant, record again.`);
      }
      const [{ deltas = [], reply, error }] = unused.splice(index, 1);
      for (const delta of deltas) {
        await asked.onDelta?.(delta);
        asked.signal?.throwIfAborted();
      }
      if (error) throw new ModelError(error.message, error);
      return reply!;
    },

    assertDone(): void {
      if (unused.length > 0) throw new UsageError(`${unused.length} of ${total} exchange(s) in ${file} were not used.`);
    },
  };
}

function readRecording(file: string): Recording {
  try {
    const recording: Recording = JSON.parse(readFileSync(file, 'utf8'));
    if (!Array.isArray(recording?.exchanges)) throw new Error('it holds no exchanges');
    return recording;
  } catch (cause) {
    throw new UsageError(`Cannot replay ${file}: ${(cause as Error).message}. Write it with recordModel.`, { cause });
  }
}

function differencesOf(recorded: unknown, asked: unknown, path: string): Difference[] {
  const isComposite = Object(recorded) === recorded && Object(asked) === asked;
  if (!isComposite || Array.isArray(recorded) !== Array.isArray(asked)) {
    return recorded === asked ? [] : [{ path, recorded, asked }];
  }
  const [old, fresh] = [recorded, asked].map((value) => new Map(Object.entries(value as object)));
  return [...new Set([...old.keys(), ...fresh.keys()])].flatMap((key) =>
    differencesOf(old.get(key), fresh.get(key), Array.isArray(asked) ? `${path}[${key}]` : `${path}.${key}`),
  );
}

/** Long values are shown from just before the point where they part. */
function describe({ path, recorded, asked }: Difference): string {
  const [old, fresh] = [recorded, asked].map((value) => JSON.stringify(value) ?? 'nothing');
  let same = 0;
  while (same < old.length && old[same] === fresh[same]) same++;
  const show = (text: string): string => excerpt(same > 80 ? `…${text.slice(same - 40)}` : text, 200);
  return `The nearest one differs at ${path}:\n  recorded: ${show(old)}\n  now:      ${show(fresh)}`;
}
