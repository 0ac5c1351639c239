import { lookup } from 'node:dns';
import http from 'node:http';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import type { LookupFunction } from 'node:net';
import { pipeline } from 'node:stream';
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { ToolException } from '../../index';
import type { AddressRule } from './address-rule';

const HEADERS = {
  'user-agent': 'toolwright',
  accept: 'text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.1',
  'accept-encoding': 'gzip, br',
};

const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', zlib.createGunzip],
  ['x-gzip', zlib.createGunzip],
  ['deflate', zlib.createInflate],
  ['br', zlib.createBrotliDecompress],
]);

/** Makes one request on a connection of its own, to an address that the rule has passed. It follows no redirect. */
export function send(url: URL, isAllowed: AddressRule, signal: AbortSignal): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    // Node does not call `lookup` for a host that is already an address.
    const host = url.hostname.replace(/^\[|\]$/g, '');
    if (isIP(host) && !isAllowed(host)) throw refused();
    const options = { headers: HEADERS, agent: false, lookup: checkedLookup(isAllowed), signal };
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, options, resolve);
    // After a 101 status there is neither a response nor an error.
    outgoing.on('close', () => reject(new ToolException('The connection closed without an answer.')));
    outgoing.on('error', reject).end();
  });
}

/** The body, which may not pass `maxBytes` once it is decompressed. */
export async function readBody(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const encoding = response.headers['content-encoding']?.trim().toLowerCase() || 'identity';
  const decompress = DECOMPRESSORS.get(encoding);
  if (!decompress && encoding !== 'identity') throw new ToolException('The answer is compressed in an unknown way.');
  // A failure also ends the last stream, and so reaches its reader.
  return readUpTo(decompress ? pipeline(response, decompress(), () => {}) : response, maxBytes);
}

export async function readUpTo(body: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) throw new ToolException(`The answer is larger than the limit of ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * Gives the requests of one call a shared time limit, closes their connections afterwards, and words a failure of
 * the network for the model. Node's own messages name addresses, so only their code is told.
 */
export async function withinLimit<Value>(
  timeoutMs: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  const timer = setTimeout(stop, timeoutMs);
  signal?.addEventListener('abort', stop);
  try {
    const value = await work(controller.signal);
    // A body that ends when its connection does looks whole even when it was cut off here.
    controller.signal.throwIfAborted();
    return value;
  } catch (cause) {
    signal?.throwIfAborted();
    if (controller.signal.aborted)
      throw new ToolException(`The request was stopped at its time limit of ${timeoutMs} ms.`);
    // `fetch` wraps the network's error in one of its own.
    const { code = Object((cause as Error).cause).code } = cause as NodeJS.ErrnoException;
    throw code ? new ToolException(`The request failed (${code}).`, { cause }) : cause;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
    stop();
  }
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
function checkedLookup(isAllowed: AddressRule): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      const allowed = error ? [] : found.filter(({ address }) => isAllowed(address));
      if (allowed.length === 0) done(error ?? refused(), []);
      else if (options.all) done(null, allowed);
      else done(null, allowed[0].address, allowed[0].family);
    });
}

function refused(): ToolException {
  return new ToolException('That address is private, loopback or otherwise not public, so it is not allowed.');
}
