import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Outbox } from './outbox';

interface FastifyReply {
  raw: ServerResponse;
  hijack(): unknown;
  getHeaders(): Record<string, number | string | string[] | undefined>;
}

/** The request of `node:http`, Express, Fastify or NestJS. */
export type NodeRequest = (IncomingMessage | { raw: IncomingMessage }) & { body?: unknown };

/** The response of `node:http`, Express, Fastify or NestJS. */
export type NodeResponse = ServerResponse | FastifyReply;

/** Node's own request, and its whole path and query: Express cuts the path at which it mounts a handler off `url`. */
export function unwrap(original: NodeRequest): { request: IncomingMessage; target: string } {
  const request: IncomingMessage & { originalUrl?: string } = 'raw' in original ? original.raw : original;
  return { request, target: request.originalUrl ?? request.url ?? '' };
}

/** Node's own response, with the headers that Fastify's hooks have set, such as those of CORS. */
export function takeOver(reply: NodeResponse): ServerResponse {
  if (!('raw' in reply)) return reply;
  reply.hijack();
  for (const [name, value] of Object.entries(reply.getHeaders())) {
    if (value !== undefined && !reply.raw.headersSent) reply.raw.setHeader(name, value);
  }
  return reply.raw;
}

/** Writes an outbox as the body of a response. It never rejects. */
export async function pour(outbox: Outbox, response: ServerResponse): Promise<void> {
  const { gone } = outbox;
  const onClose = (): void => void (response.writableEnded || outbox.disconnect());
  if (response.destroyed) onClose();
  response.once('close', onClose);
  gone.addEventListener('abort', () => response.destroy());
  try {
    for (let piece = await outbox.take(); piece; piece = await outbox.take()) {
      if (!response.write(piece)) await once(response, 'drain', { signal: gone });
    }
    gone.throwIfAborted();
    response.end();
  } catch {
    response.destroy();
  }
}
