import { ModelError } from '../errors';
import type { ChatModel } from './chat-model';

// Providers share no codes for these, so their words are matched.

export const NO_CONNECTION = /fetch failed|connection error|timed out|ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN/i;
const RATE_LIMIT = /rate.?limit|per (min|hour|day)|\b[TR]P[MD]\b|quota|throttl|too many requests/i;
const NO_CREDIT = /insufficient.(quota|balance|credits?|funds)|credit balance|arrearage|billing.(hard.limit|error)/i;
const OVERFLOW = anyOf(
  /context.(length|window|size|limit).{0,40}(exceed|overflow|\bis (only )?\d)/,
  /(exceed|greater than|larger than|longer than|overflow|beyond|fit).{0,60}context.(length|window|size|limit)/,
  /(maximum|max) (context|prompt|input|model|sequence) length|max_seq_len/,
  /(prompt|input|request|conversation|messages?)( is| was| are)? too (long|large|big)/,
  /(input|prompt) (token count|tokens?|length).{0,40}(exceed|must be|should be|is greater)/,
  /exceeded model token limit|too many (input )?tokens|token.limit.exceeded/,
  /reduce the length of the (messages|prompt|input)|(content|output|text)'?: string too long/,
  /'(messages|input)': array too long|payload size exceeds/,
);
const FILTERED = anyOf(
  /content.?(filter|policy|management|exists risk)|data.?inspection.?failed|prohibited.content|invalid_prompt/,
  /\bflagged\b|(inappropriate|sensitive|unsafe) content|safety (system|reasons|filter)|was filtered/,
);
const MEDIUM = /\b(images?|image_url|input_image|files?|input_file|pdfs?|documents?|audio|video|media|multi-?modal)\b/;
const MEDIA = anyOf(
  MEDIUM,
  /invalid_image|image_parse|mime.?type|(?<!-)\bvision\b|content.{0,3} must be a string/,
  /\b(download|fetch|retriev)(ing|e)?\b.{0,40}(\bur[li]\b|https?:)/,
);
const NO_MEDIA =
  /(image|audio|file|multi-?modal) input|support (image|vision|multi-?modal)|(load|decode|process) image/i;
const ABOUT_SETUP = /schema|\btools[.[]|api.?key|model.{0,80}(not found|not exist)/i;

const LIMITS = [
  /(?:context|prompt|input|model) (?:length|size|window|limit)(?: is| of)?(?: only)? \(?(\d+)(?! \+|\d)/i,
  /(?:tokens|\d) > (\d+)/,
  /(\d+) maximum context/i,
  /(?:allowed|limit)(?: is| of|:)? \(?(\d+)/i,
  /length should be \[1, (\d+)/i,
];
const SIZES = [
  /(?:resulted in|requested|contains|length is)(?: about|:)? (\d+)(?! output|\d)/gi,
  /(?:token count|request|input|prompt) \((\d+)/gi,
  /(\d+) (?:input )?tokens/gi,
];

interface Facts {
  status?: number;
  code?: string;
}

/** Whether the words of an error blame the messages, and the sizes that they state of a request that is too large. */
export function refusalIn(detail: string, { status, code = '' }: Facts): Pick<ModelError, 'refused' | 'tokens'> {
  const text = `${code} ${detail.slice(0, 4000)}`;
  if (status === 401 || status === 402) return {};
  if (status === 429 || RATE_LIMIT.test(text)) return /too large/i.test(text) ? { tokens: tokensIn(text) } : {};
  const isAboutMedia = MEDIA.test(text) && !ABOUT_SETUP.test(text);
  if (OVERFLOW.test(text) || (status === 413 && !isAboutMedia)) return { refused: 'overflow', tokens: tokensIn(text) };
  // Under other statuses, a file or an image is as likely to be the server's own.
  const isBadRequest = status === 400 || status === 413 || status === 415 || status === 422;
  const blamesMedia = isAboutMedia && (isBadRequest || code.startsWith('invalid') || NO_MEDIA.test(text));
  return blamesMedia || FILTERED.test(text) ? { refused: 'content' } : {};
}

export function isOutOfCredit(detail: string, { status, code = '' }: Facts): boolean {
  return status === 402 || NO_CREDIT.test(`${code} ${detail}`);
}

/** The status and code of an error, under the names that providers' clients use. */
export function factsOf(error: unknown): Facts {
  const { status, statusCode, code } = Object(error) as Record<string, unknown>;
  return {
    status: [status, statusCode].find((value) => typeof value === 'number'),
    code: typeof code === 'string' ? code : undefined,
  };
}

/** What a model threw, as a `ModelError` that an agent can recover from if its words blame the messages. */
export function withRefusal(error: unknown, provider: string): unknown {
  const { message, refused } = Object(error) as Partial<ModelError>;
  if (typeof message !== 'string' || refused) return error;
  // A model that says an error will pass knows better than its words. Ours, which start with a spec, are judged already.
  if (error instanceof ModelError && (error.retryable || message.startsWith(`${error.provider}:`))) return error;
  const facts = factsOf(error);
  const refusal = refusalIn(message, facts);
  if (!refusal.refused) return error;
  return Object.assign(new ModelError(message, { provider, ...facts, ...refusal }), { cause: error });
}

/** The model whose refusal an error or a message is, since it may have stood in for another. */
export const refusers = new WeakMap<object, ChatModel['info']>();

function tokensIn(words: string): ModelError['tokens'] {
  const text = words.replace(/(?<=\d),(?=\d{3})/g, '').replace(/\d+ bytes/g, '');
  const limit = LIMITS.map((pattern) => Number(pattern.exec(text)?.[1])).find(Boolean);
  const sizes = SIZES.flatMap((pattern) => Array.from(text.matchAll(pattern), (found) => Number(found[1])));
  // Only a number above the limit can be the size of the request.
  const sent = limit && sizes.find((size) => size > limit);
  return limit ? { limit, ...(sent && { sent }) } : undefined;
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}
