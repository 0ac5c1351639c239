import { createServer, request as httpRequest } from 'node:http';
import type { IncomingHttpHeaders, IncomingMessage, Server } from 'node:http';
import type { Socket } from 'node:net';
import { duplexPair } from 'node:stream';
import type { ExecutionContext } from '@nestjs/common';
import { NO_ADDRESS } from '../caller';
import type { NestRequest } from '../caller';
import { routeChecks } from './route-check';

interface LocalRequest {
  method: string;
  path: string;
  /** They take the place of the caller's. */
  headers: Record<string, string>;
  /** JSON. */
  body?: string;
  caller: NestRequest | undefined;
  signal?: AbortSignal;
  check(context: ExecutionContext): void;
}

export interface LocalResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Absent if it passed `MAX_RESPONSE_BYTES`. */
  bytes?: Buffer;
}

export const MAX_RESPONSE_BYTES = 16 * 2 ** 20;

/** These are about the caller's own connection, body, cache or retry, and would mean something else on our request. */
const NOT_FORWARDED =
  /^(:|accept|content-|if-|proxy-)|^(connection|keep-alive|te|trailer|transfer-encoding|upgrade|http2-settings|expect|range|(repr-)?digest)$|idempoten|method-override|^x-http-method$/;

const parsers = new WeakMap<Server, Server>();

/** Sends an HTTP request to the application through memory. No port is opened, and none need be. */
export function sendLocally(server: Server, request: LocalRequest): Promise<LocalResponse> {
  const { method, path, body, caller, signal } = request;
  const [near, far] = duplexPair();
  const { remoteAddress = NO_ADDRESS, encrypted } = caller?.socket ?? {};
  const same = (): unknown => far;
  Object.assign(far, { remoteAddress, encrypted, address: () => ({}) });
  Object.assign(far, { setTimeout: same, setNoDelay: same, setKeepAlive: same, ref: same, unref: same });
  // One end of a pair does not hear that the other was destroyed. What it has received stays to be read.
  near.once('close', () => far.destroy());
  far.once('close', () => near.push(null));
  routeChecks.set(far, request.check);

  const headers = { ...forwarded(caller?.headers ?? {}), ...request.headers };
  if (body !== undefined)
    Object.assign(headers, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) });
  return new Promise<IncomingMessage>((resolve, reject) => {
    httpRequest({ method, path, headers, signal, createConnection: () => near as Socket }, resolve)
      .on('error', reject)
      .end(body);
    parserFor(server).emit('connection', far);
  })
    .then(read)
    .finally(() => near.destroy());
}

/** A server that never listens, and hands its requests on. The application's own may expect TLS or HTTP/2. */
function parserFor(server: Server): Server {
  if (!parsers.has(server)) {
    const parser = createServer({ maxHeaderSize: Reflect.get(server, 'maxHeaderSize') }, (...exchange) =>
      server.listeners('request').forEach((listener) => listener.apply(server, exchange)),
    );
    parsers.set(server, parser);
  }
  return parsers.get(server)!;
}

function forwarded(given: IncomingHttpHeaders): IncomingHttpHeaders {
  const hopByHop = given.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  const headers: IncomingHttpHeaders = { host: String(given[':authority'] ?? 'localhost') };
  for (const [key, value] of Object.entries(given)) {
    const name = key.toLowerCase();
    if (value !== undefined && !NOT_FORWARDED.test(name) && !hopByHop.includes(name)) headers[name] = value;
  }
  return headers;
}

async function read(response: IncomingMessage): Promise<LocalResponse> {
  const head = { status: response.statusCode!, headers: response.headers };
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    if ((size += chunk.length) > MAX_RESPONSE_BYTES) return head;
    chunks.push(chunk);
  }
  return { ...head, bytes: Buffer.concat(chunks) };
}
