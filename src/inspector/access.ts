import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Refusal } from './refusal';

/** Sent with every response. The page runs its own script only, reaches this server only, and cannot be framed. */
export const PROTECTIVE_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
};

/** `Host` stops a site whose name was pointed at loopback, and `Origin` stops one that calls from its own page. */
export function checkSender({ headers, socket }: IncomingMessage): void {
  const addresses = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`));
  const address = addresses.find(({ host }) => host === headers.host?.toLowerCase());
  if (!address) throw new Refusal(403, `The inspector answers only at ${addresses.join(' and ')}.`);
  if (headers.origin !== undefined && headers.origin !== address.origin) {
    throw new Refusal(403, 'The inspector answers only its own page.');
  }
}

export function checkToken({ headers }: IncomingMessage, token: string): void {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  if (!timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))) {
    throw new Refusal(401, 'The token is missing or wrong. Open the address that "toolwright inspect" printed.');
  }
}
