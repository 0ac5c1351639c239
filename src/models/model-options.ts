import { UsageError } from '../errors';
import { isPlainObject } from '../json/plain-json';
import { LONGEST_TIMER_MS } from '../async/timer-limit';
import { FLAG, FUNCTION, isFunction, isText, optionMistakes, wholeNumber } from '../options/check-options';
import type { OptionRules } from '../options/check-options';

/** What toolwright uses of an `openai` client, so that one of version 6 or 7, CommonJS or ESM, fits. */
export interface OpenAIClient {
  baseURL: string;
  apiKey?: unknown;
  get(path: string, options: object): { asResponse(): Promise<Response> };
  post(path: string, options: object): { asResponse(): Promise<Response> };
  withOptions(options: object): OpenAIClient;
}

/** The options of `initChatModel`. */
export interface ChatModelOptions {
  /** Default: the provider's environment variable, such as `DEEPSEEK_API_KEY`. */
  apiKey?: string;
  /** The address that `/chat/completions` or `/responses` is added to. Default: the provider's own. */
  baseURL?: string;
  /** More headers for every request. */
  headers?: Record<string, string>;
  /** Default: the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** An `openai` client of your own, with its address, key, headers and retries. */
  client?: OpenAIClient;
  /** Default: `'responses'` for `openai:`, its own API for `anthropic:`, and `'chat'` for the rest. */
  api?: 'chat' | 'responses';
  /** Default: the provider's. */
  temperature?: number;
  /** The most tokens in one reply. Default: the provider's. */
  maxTokens?: number;
  /** Has the provider hold arguments and structured output to their schemas. Default: `false`. */
  strict?: boolean;
  /** Further attempts after a rate limit, a server error or a failure to connect. Default: 2. */
  maxRetries?: number;
  /** The longest silence from the provider, before its reply or within it. Default: 300,000. */
  idleTimeoutMs?: number;
  /** More fields for every request's body, in the provider's own words: `{ top_p: 0.9 }`. */
  params?: Record<string, unknown>;
  /** For an AI SDK model or `anthropic:`: settings in the words of its package, by provider. */
  providerOptions?: Record<string, Record<string, unknown>>;
}

const OWN_FIELDS = ['model', 'messages', 'input', 'tools', 'stream'];

const isHeader = ([name, value]: [string, unknown]): boolean =>
  /^[\w!#$%&'*+.^`|~-]+$/.test(name) && typeof value === 'string' && /^[\t -~\x80-\xff]*$/.test(value);

const RULES: OptionRules<ChatModelOptions> = {
  apiKey: [isText, 'a string'],
  baseURL: [isText, 'a string'],
  headers: [
    (value) => isPlainObject(value) && Object.entries(value).every(isHeader),
    'an object of texts without line breaks, by header name',
  ],
  fetch: FUNCTION,
  client: [(value) => isFunction(Object(value).post), 'a client from the openai package'],
  api: [(value) => value === 'chat' || value === 'responses', "'chat' or 'responses'"],
  temperature: [(value) => Number.isFinite(value) && Number(value) >= 0, 'a number, 0 or more'],
  maxTokens: wholeNumber(1),
  strict: FLAG,
  maxRetries: wholeNumber(0),
  idleTimeoutMs: wholeNumber(1, LONGEST_TIMER_MS),
  params: [
    (value) => isPlainObject(value) && !OWN_FIELDS.some((field) => field in value),
    `an object without the fields that toolwright writes (${OWN_FIELDS.join(', ')})`,
  ],
  providerOptions: [
    (value) => isPlainObject(value) && Object.values(value).every(isPlainObject),
    'an object of settings for each provider',
  ],
};

/** Never quotes a value, which may be a key in the wrong place. */
export function checkModelOptions(options: ChatModelOptions): void {
  if (!isPlainObject(options)) throw new UsageError('The options of initChatModel must be an object.');
  const [mistake] = optionMistakes<ChatModelOptions>(options, RULES);
  const hint = mistake?.includes('no option') ? " A provider's fields go in params." : '';
  if (mistake) throw new UsageError(`initChatModel: ${mistake}${hint}`);
}

/** Throws for an option that this kind of model would ignore. */
export function refuseOptions(options: ChatModelOptions, names: (keyof ChatModelOptions)[], kind: string): void {
  const given = names.find((name) => options[name] !== undefined);
  if (given) throw new UsageError(`initChatModel: ${given} does not apply to ${kind}.`);
}
