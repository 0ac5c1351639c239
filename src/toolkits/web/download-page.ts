import { MIMEType } from 'node:util';
import { ToolException } from '../../index';
import type { AddressRule } from './address-rule';
import { readBody, send } from './http-request';

export interface Page {
  /** Where the redirects ended. */
  url: string;
  isHtml: boolean;
  text: string;
}

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|javascript|x-ndjson)$/;

/** Gets a page of text. Each redirect is checked as the first address was. */
export async function downloadPage(
  address: string,
  { isAllowed, maxBytes, signal }: { isAllowed: AddressRule; maxBytes: number; signal: AbortSignal },
): Promise<Page> {
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(address);
  let url = webUrl(hasScheme ? address : `https://${address}`);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(url, isAllowed, signal);
    const { statusCode = 0, headers } = response;
    if (REDIRECTS.includes(statusCode) && headers.location) {
      response.destroy();
      // Node reads the bytes of a header as Latin-1.
      url = webUrl(Buffer.from(headers.location, 'latin1').toString(), url);
      continue;
    }
    if (statusCode >= 300) throw new ToolException(`The server answered with status ${statusCode}.`);
    const type = new MIMEType(headers['content-type'] || 'text/plain');
    if (!TEXT_TYPE.test(type.essence)) throw new ToolException(`That is ${type.essence.slice(0, 100)}, not text.`);
    const decoder = new TextDecoder(type.params.get('charset') ?? 'utf-8');
    // Without `stream`, Node reads windows-1252 as Latin-1, and so loses € and curly quotes.
    const text = decoder.decode(await readBody(response, maxBytes), { stream: true });
    if (text.includes('\0')) throw new ToolException('That is binary data, not text.');
    return { url: url.href, isHtml: type.subtype.includes('html'), text };
  }
  throw new ToolException(`There were more than ${MAX_REDIRECTS} redirects.`);
}

function webUrl(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new ToolException('Only valid http and https URLs can be fetched.');
  if (url.username || url.password) throw new ToolException('A URL with a user name or a password cannot be fetched.');
  return url;
}
