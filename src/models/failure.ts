import { ModelError } from '../errors';
import { excerpt } from '../json/excerpt';
import { isOutOfCredit, refusalIn } from './refusals';
import type { ModelTarget, Target } from './target';

/** An AI SDK model keeps its address to itself. */
type Speaker = ModelTarget & Partial<Target>;

export const DEFAULT_IDLE_TIMEOUT_MS = 300_000;
export const LONGEST_RETRY_WAIT_MS = 60_000;
export const MAX_REPLY_BYTES = 256 * 1024 * 1024;
export const SECRET_NAME = /key|token|secret|sig|code|auth|cookie|password/i;

type FailureKind = 'refused' | 'unreachable' | 'stalled' | 'cut' | 'unreadable' | 'oversized';

/** What went wrong with a request, in the provider's own words. These may quote the key, so it is never let out. */
export class Failure {
  /** How long the provider asked to be left alone. */
  waitMs?: number;

  constructor(
    readonly kind: FailureKind,
    readonly detail = '',
    readonly facts: { status?: number; code?: string } = {},
  ) {}
}

interface ErrorBody {
  message?: unknown;
  code?: unknown;
  type?: unknown;
  status_code?: unknown;
  metadata?: { raw?: unknown };
}

/** An error that the provider reported, under an HTTP status or inside a reply. */
export function reportedFailure(error: unknown, httpStatus?: number): Failure {
  if (typeof error !== 'object' || error === null) return new Failure('refused', String(error), { status: httpStatus });
  const { message, code, type, status_code, metadata } = error as ErrorBody;
  const status = httpStatus ?? [status_code, code].map(Number).find((number) => number >= 400 && number < 600);
  const text = typeof message === 'string' ? message : JSON.stringify(message ?? error);
  // A gateway's own message says little; what the provider behind it said is in `raw`.
  const detail = typeof metadata?.raw === 'string' ? `${text}: ${metadata.raw}` : text;
  return new Failure('refused', detail, { status, code: [code, type].find((name) => typeof name === 'string') });
}

/** The messages of an error and its causes: `fetch` keeps the telling one two levels down. */
export function causesOf(error: unknown): string {
  const texts: string[] = [];
  for (let link = error as NodeJS.ErrnoException; link && texts.length < 4; link = link.cause as Error) {
    texts.push(link.message || link.code || String(link));
  }
  return texts.map((text) => text.replace(/\.$/, '')).join(': ');
}

const RETRY = 'Try again later.';
const REFUSED = {
  overflow: 'The request is too long. Send less, or use a model with a larger window.',
  content: 'It does not take something in the messages.',
};
const HAPPENED: Record<FailureKind, string> = {
  refused: 'reported an error',
  unreachable: 'could not be reached',
  stalled: 'fell silent',
  cut: 'broke off its reply',
  unreadable: 'sent something that is not a reply',
  oversized: 'sent too large a reply',
};

export function toModelError(failure: Failure, target: Speaker, ...known: (string | undefined)[]): ModelError {
  const { provider, model } = target;
  const { status, code } = failure.facts;
  const refusal = failure.kind === 'refused' ? refusalIn(failure.detail, failure.facts) : {};
  const [advice, retryable] = refusal.refused ? [REFUSED[refusal.refused], false] : adviceFor(failure, target);
  // The longest goes first, since one may be a part of another.
  const keys = [...known, ...keysIn(target)].map((key) => key ?? '').sort((one, other) => other.length - one.length);
  // Cut after the key is gone, or a part of it could remain.
  const detail = excerpt(withoutKeys(failure.detail, keys), 1000)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[.\s]+$/, '');
  const happened = `${HAPPENED[failure.kind]}${status ? ` (status ${status})` : ''}${detail && `: ${detail}`}`;
  return new ModelError(`${provider}:${model} ${happened}. ${advice}`, {
    provider,
    status,
    code: code && withoutKeys(code, keys),
    retryable,
    ...refusal,
  });
}

function adviceFor({ kind, detail, facts }: Failure, { preset, url, api }: Speaker): [string, retryable: boolean] {
  const { status, code = '' } = facts;
  if (kind === 'unreachable')
    return [`Check that ${url?.origin ?? "the provider's address"} is the right address, and is up.`, true];
  if (kind === 'stalled') return ['Try again, or raise idleTimeoutMs.', true];
  if (kind === 'cut') return ['Nothing in it was used. Try again.', true];
  if (kind === 'oversized') return ['Set maxTokens.', false];
  if (kind === 'unreadable') return ['Check baseURL (it often ends in /v1) and any proxy on the way.', false];

  if (isOutOfCredit(detail, facts)) return ["Check the account's credit and limits.", false];
  if (code === 'tool_use_failed') return ["The model's call failed the provider's own check. Try again.", true];
  if (status === 401 || status === 403 || (status === 400 && /api.?key/i.test(detail))) {
    const option = url ? 'the apiKey option' : "the provider's settings";
    const source = [...preset.keyVariables.slice(0, 1), option].join(' or ');
    return [`Check the key in ${source}, and that it may use this model.`, false];
  }
  if (status && status < 400 && status >= 300) return ['Redirects are not followed. Check baseURL.', false];
  if (status === 404)
    return [`Check the model's name and baseURL, and that the server has ${api ? `the ${api}` : 'this'} API.`, false];
  if (status === 429) return ['Send fewer requests, or raise maxRetries.', true];
  if (detail.includes('--jinja')) return ['Start the server with --jinja.', false];
  if (api === 'chat' && /tools.*reasoning_effort/i.test(detail)) {
    return ["Pass api: 'responses', or params: { reasoning_effort: 'none' }.", false];
  }
  const passing = status ? isPassing(status) : !code.startsWith('invalid');
  return passing ? [RETRY, true] : ["Check the model's options, params and tools against that message.", false];
}

/** A `Retry-After` header, of seconds or a date, in milliseconds. */
export function askedWait(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return wait >= 0 ? wait : undefined;
}

/** Whether the same request may get a better status later. */
export function isPassing(status: number): boolean {
  return status >= 500 || status === 408 || status === 409 || status === 429;
}

/** Some gateways take their key in the query or a header, and an error page may quote the request. */
function keysIn({ url, options }: Speaker): string[] {
  const named = [...(url?.searchParams ?? []), ...Object.entries(options.headers ?? {})];
  const secrets = named.filter(([name]) => SECRET_NAME.test(name));
  return secrets.flatMap(([, value]) => [value, encodeURIComponent(value), value.replace(/^\w+ /, '')]);
}

/** Providers quote a wrong key whole or with its middle starred. A short stand-in key is matched only as a word. */
function withoutKeys(text: string, keys: readonly string[]): string {
  for (const key of keys) {
    if (key.length >= 8) text = text.replaceAll(key, '[key]');
    else if (key) text = text.replace(/[\w-]+/g, (word) => (word === key ? '[key]' : word));
  }
  return text
    .replace(/(?<![\w*-])[\w-]*\*{3}[\w*-]*/g, (word) => (/\w/.test(word) ? '[key]' : word))
    .replace(/\b(sk-|gsk_|xai-|AIza)[\w-]{16,}/g, '[key]');
}
