import { StringDecoder } from 'node:string_decoder';
import type { ModelReply, ModelRequest } from '../../chat-model';
import { isJson } from '../../../json/is-json';
import type { ReplyReader } from '../wire-format';
import { causesOf, Failure, MAX_REPLY_BYTES, reportedFailure } from '../../failure';

const LINGER_MS = 1000;
/** Counting these costs less than starting a timer again for each chunk. */
const CHECKS_OF_SILENCE = 10;

interface ReadOptions extends Pick<ModelRequest, 'signal' | 'onDelta'> {
  idleTimeoutMs: number;
}

type BodyReader = ReadableStreamDefaultReader<Uint8Array>;

/** Turns a body's text into calls of a `ReplyReader`. Each method says whether the reply has reached its marked end. */
interface Framing {
  feed(text: string): boolean;
  end(rest: string): boolean;
}

/** Reads a response to its end, hands on what arrives, and tells a finished reply from a cut or stalled one. */
export async function readReply(response: Response, reader: ReplyReader, options: ReadOptions): Promise<ModelReply> {
  const { signal, onDelta, idleTimeoutMs } = options;
  const body = response.body?.getReader() as BodyReader | undefined;
  if (!body) throw new Failure('unreadable', 'an empty body', { status: response.status });

  // A server may answer a request for a stream with plain JSON or a page, and the other way round.
  const type = response.headers.get('content-type') ?? '';
  const streamed = /event-stream/i.test(type) || (onDelta !== undefined && !/json|html/i.test(type));
  const names: Pick<ModelReply, 'id' | 'model'> = {};
  const framing = (streamed ? eventFraming : wholeFraming)(noting(names, reader), response.status);
  const decoder = new StringDecoder();
  let [size, closed, ended, stalled, reading, silent] = [0, false, false, false, true, 0];
  const timer = setInterval(
    () => {
      stalled ||= reading && ++silent > CHECKS_OF_SILENCE;
      if (stalled) cancel(body);
    },
    Math.ceil(idleTimeoutMs / CHECKS_OF_SILENCE),
  );
  // A signal is slow to ask, and this is asked for each delta.
  let aborted = signal?.aborted;
  signal?.addEventListener('abort', () => {
    aborted = true;
    clearInterval(timer);
    cancel(body);
  });

  try {
    while (!closed && !ended) {
      if (aborted) throw signal!.reason;
      let chunk: Uint8Array | undefined;
      try {
        chunk = (await body.read()).value;
      } catch (error) {
        throw new Failure('cut', causesOf(error));
      }
      if (stalled) throw new Failure('stalled', `nothing came for ${idleTimeoutMs} ms`);
      if ((size += chunk?.length ?? 0) > MAX_REPLY_BYTES) throw new Failure('oversized', 'over 256 MiB');
      ended = !chunk;
      try {
        closed = chunk ? framing.feed(decoder.write(chunk)) : framing.end(decoder.end());
      } finally {
        // Also before an error, so that what is seen does not depend on how the bytes were split.
        reading = false;
        const deltas = reader.deltas.reverse();
        while (deltas.length > 0 && !aborted) {
          const delta = deltas.pop()!;
          const pause = onDelta?.(delta);
          if (pause) await pause;
        }
        reading = true;
      }
      silent = 0;
    }
    if (!ended) linger(body);
    return Object.assign(
      guarded(() => reader.reply(closed), '', response.status),
      names,
    );
  } catch (error) {
    cancel(body);
    throw error;
  } finally {
    clearInterval(timer);
  }
}

type PayloadReader = Pick<ReplyReader, 'whole' | 'event'>;

/** Both APIs name the reply and its model at the top of a payload, or under `response` in an event. */
function noting(names: Pick<ModelReply, 'id' | 'model'>, reader: ReplyReader): PayloadReader {
  const note = (payload: { response?: object }): object => {
    const { id, model }: { id?: unknown; model?: unknown } = payload.response ?? (payload as object);
    if (id && typeof id === 'string') names.id = id;
    if (model && typeof model === 'string') names.model = model;
    return payload;
  };
  return { whole: (payload) => reader.whole(note(payload)), event: (payload) => reader.event(note(payload)) };
}

function wholeFraming(reader: PayloadReader, status: number): Framing {
  let text = '';
  return {
    feed(more) {
      text += more;
      return false;
    },
    end(rest) {
      text = (text + rest).trim();
      if (text.startsWith('{') && !text.endsWith('}')) throw new Failure('cut');
      guarded(() => reader.whole(readPayload(text)), text || 'an empty body', status);
      return true;
    },
  };
}

function eventFraming(reader: PayloadReader, status: number): Framing {
  const { createParser } = require('eventsource-parser') as typeof import('eventsource-parser');
  let [closed, flushing, events, opening] = [false, false, 0, ''];
  const parser = createParser({
    onEvent({ event, data }) {
      if (closed || data === '') return;
      events++;
      if (data.startsWith('[DONE]')) closed = true;
      else if (flushing && !isJson(data)) throw new Failure('cut');
      else if (event === 'error') throw errorEvent(data);
      else closed = guarded(() => reader.event(readPayload(data)), data, status);
    },
  });
  return {
    feed(text) {
      if (opening === '') text = text.trimStart();
      if (events === 0) opening += text;
      parser.feed(text);
      return closed;
    },
    end(rest) {
      // Some servers leave out the blank line after their last event.
      flushing = true;
      parser.feed(`${rest}\n\n`);
      if (events === 0 && /^\s*[<{[]/.test(opening)) return wholeFraming(reader, status).end(opening);
      return closed;
    },
  };
}

function readPayload(text: string): object {
  const payload = JSON.parse(text) as { error?: unknown; object?: string };
  if (payload.error) throw reportedFailure(payload.error);
  if (payload.object === 'error') throw reportedFailure(payload);
  return payload;
}

function errorEvent(data: string): Failure {
  const payload = (isJson(data) ? JSON.parse(data) : data) as { error?: unknown } | null;
  return reportedFailure(payload?.error ?? payload);
}

/** Readers trust the shape of a reply, so whatever else they throw means that it was not one. */
function guarded<Value>(read: () => Value, text: string, status: number): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof Failure ? error : new Failure('unreadable', text, { status });
  }
}

/** Cancelling closes the socket. Given a moment to end by itself, the body leaves it free for the next request. */
function linger(body: BodyReader): void {
  const timer = setTimeout(cancel, LINGER_MS, body).unref();
  const stop = (): void => {
    clearTimeout(timer);
    cancel(body);
  };
  body.read().then(stop, stop);
}

function cancel(body: BodyReader): void {
  body.cancel().catch(() => {});
}
