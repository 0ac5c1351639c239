import type { Incoming } from './incoming';
import { Refusal } from './refusal';

/** Refuses a page of another site, unless it is allowed. Gives the headers that let an allowed one read the answer. */
export function admitOrigin({ header, host, method }: Incoming, allowed: readonly string[]): Record<string, string> {
  const origin = header('origin');
  if (origin !== undefined && allowed.some((entry) => originOf(entry) === origin)) {
    const cors = { 'access-control-allow-origin': origin, 'access-control-allow-credentials': 'true' };
    if (method !== 'OPTIONS') return cors;
    return {
      ...cors,
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': header('access-control-request-headers') ?? '',
      'access-control-max-age': '600',
    };
  }
  // The browser's own word holds behind a proxy that rewrites the host. It is sent over HTTPS and to localhost only.
  const site = header('sec-fetch-site');
  const hosts = [host, header('x-forwarded-host')?.split(',')[0].trim()];
  const isOwn = site
    ? site === 'same-origin' || site === 'none'
    : origin === undefined || (URL.canParse(origin) && hosts.includes(new URL(origin).host));
  if (isOwn) return {};
  throw new Refusal(403, 'Pages of this origin may not call the chat.');
}

/** `URL.origin` is "null" for the schemes of mobile shells, such as `capacitor:`. */
function originOf(entry: string): string {
  const { protocol, host } = new URL(entry);
  return `${protocol}//${host}`;
}
