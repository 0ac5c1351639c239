import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { unwrap } from '../http/node-response';
import type { NodeRequest } from '../http/node-response';
import { Refusal } from './refusal';

/** A request, whichever server it came through. */
export interface Incoming {
  original: Request | NodeRequest;
  method: string;
  /** The path and the query. */
  target: string;
  host: string | undefined;
  header(name: string): string | undefined;
  /** The bytes that are still to be read, or else what a parser made of them. */
  body(): Readable | { parsed: unknown };
}

export function fromWeb(request: Request): Incoming {
  const { pathname, search, host } = new URL(request.url);
  return {
    original: request,
    method: request.method,
    target: pathname + search,
    host: request.headers.get('host') ?? host,
    header: (name) => request.headers.get(name) ?? undefined,
    // A body that was refused half-way may still fail, when nobody reads it any longer.
    body: () =>
      request.body ? Readable.fromWeb(request.body as ReadableStream).on('error', () => {}) : { parsed: undefined },
  };
}

export function fromNode(original: NodeRequest): Incoming {
  const { request, target } = unwrap(original);
  const header = (name: string): string | undefined => request.headers[name]?.toString();
  return {
    original,
    method: request.method!,
    target,
    host: header('host') ?? header(':authority'),
    header,
    body: () => (request.readableEnded ? { parsed: original.body } : request),
  };
}

export async function readJsonBody(incoming: Incoming, maxBytes: number): Promise<unknown> {
  // A form on another site can send no JSON without the browser asking us first.
  if (!/^application\/json\s*(;|$)/i.test(incoming.header('content-type') ?? '')) {
    throw new Refusal(415, 'The body must be application/json.');
  }
  const tooLarge = (): Refusal =>
    new Refusal(
      413,
      `The request is larger than ${maxBytes} bytes. Of the conversation, only the last message need be sent.`,
    );
  if (Number(incoming.header('content-length')) > maxBytes) throw tooLarge();

  const body = incoming.body();
  if ('parsed' in body)
    return typeof body.parsed === 'string' || Buffer.isBuffer(body.parsed) ? parse(body.parsed) : body.parsed;
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    // Destroying the request would cut the connection before the refusal is read.
    for await (const piece of body.iterator({ destroyOnReturn: false })) {
      if ((size += piece.length) > maxBytes) break;
      pieces.push(piece);
    }
  } catch {
    throw new Refusal(400, 'The body did not arrive whole.');
  }
  if (size <= maxBytes) return parse(Buffer.concat(pieces));
  throw tooLarge();
}

function parse(json: string | Buffer): unknown {
  try {
    return JSON.parse(json.toString());
  } catch {
    throw new Refusal(400, 'The body is not JSON.');
  }
}
