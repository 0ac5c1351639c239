import { onAbort, untilAborted } from '../../async/abort';
import type { ModelRequest } from '../chat-model';
import { Failure, MAX_REPLY_BYTES, reportedFailure } from '../failure';
import { factsOf } from '../refusals';
import type { CallOptions, LanguageModel, Part } from './language-model';
import type { PartReader } from './part-reader';
import { asFailure, INVALID } from './sdk-errors';

interface AttemptOptions extends Pick<ModelRequest, 'signal' | 'onDelta'> {
  reader: PartReader;
  idleTimeoutMs: number;
}

/** Parts that leave a request as good as new. */
const PRELUDE = /^(stream-start|raw|ping|response-metadata|error)$/;

/** Sends one request, and reads its reply to the end. Gives how it failed, if it did. */
export async function attempt(
  model: LanguageModel,
  call: CallOptions,
  { reader, signal, onDelta, idleTimeoutMs }: AttemptOptions,
): Promise<{ failure: Failure; hasBegun: boolean } | undefined> {
  const controller = new AbortController();
  const abortSignal = controller.signal;
  const release = signal && onAbort(signal, () => controller.abort());
  let [hasBegun, hasFinished, isTelling] = [false, false, false];
  const timer = setTimeout(() => {
    if (!isTelling) controller.abort(new Failure('stalled', `nothing came for ${idleTimeoutMs} ms`));
  }, idleTimeoutMs);
  const answerTo = <Value>(work: PromiseLike<Value>): Promise<Value> =>
    untilAborted(Promise.resolve(work), abortSignal);

  function take(part: Part): void {
    hasBegun ||= !PRELUDE.test(part.type);
    hasFinished ||= part.type === 'finish';
    if (part.type === 'error') throw reportedFailure(part.error, factsOf(part.error).status);
    // A package leaves out tools that it cannot send, with only a warning.
    const lacking = part.warnings?.find(({ feature }) => feature?.includes('provider-defined tool'));
    if (lacking) throw new Failure('refused', `its package cannot send the ${lacking.feature}`, INVALID);
    reader.take(part);
    if (reader.size > MAX_REPLY_BYTES) throw new Failure('oversized', 'over 256 MiB');
  }

  let stream: ReadableStreamDefaultReader<Part> | undefined;
  try {
    if (!onDelta) {
      const { content, response, warnings, ...ending } = await answerTo(model.doGenerate({ ...call, abortSignal }));
      const opening = { type: 'response-metadata', id: response?.id, modelId: response?.modelId, warnings };
      for (const part of [opening, ...content, { ...ending, type: 'finish' }]) take(part);
      return undefined;
    }
    // Raw chunks show that a provider which only sends pings is still there.
    stream = (await answerTo(model.doStream({ ...call, abortSignal, includeRawChunks: true }))).stream.getReader();
    for (let part: Part | undefined; (part = (await answerTo(stream.read())).value); timer.refresh()) {
      // Packages end a stream that was cut with a reason of their own making.
      const { unified, raw = 'OTHER' } = part.finishReason ?? {};
      if (unified === 'other' && /^(OTHER|FINISH_REASON_UNSPECIFIED)$/.test(raw)) break;
      take(part);
      isTelling = true;
      for (const delta of reader.deltas.splice(0)) if (!abortSignal.aborted) await onDelta(delta);
      isTelling = false;
    }
    if (!hasFinished) throw new Failure('cut', 'the stream ended with no finish reason');
    return undefined;
  } catch (error) {
    const thrown: unknown = abortSignal.aborted ? abortSignal.reason : error;
    controller.abort();
    stream?.cancel().catch(() => {});
    if (isTelling || signal?.aborted) throw error;
    return { failure: asFailure(thrown, hasBegun), hasBegun };
  } finally {
    clearTimeout(timer);
    release?.();
  }
}
