import { definedOnly } from '../../../json/plain-json';
import type { OpenAIClient } from '../../model-options';
import type { Target } from '../../target';
import { causesOf, DEFAULT_IDLE_TIMEOUT_MS, Failure, reportedFailure } from '../../failure';
import { createClient } from './own-client';

export interface Connection {
  idleTimeoutMs: number;
  key(): string | undefined;
  /** Gives a response with a good status and an unread body, or throws a `Failure`. */
  post(path: string, body: string, options: { signal?: AbortSignal; once: boolean }): Promise<Response>;
  /** One attempt at another address of the same server, for JSON. With a body, it is a POST. */
  ask<Answer>(url: string, body?: object): Promise<Answer>;
}

export function connect(target: Target, apiKey: string | undefined): Connection {
  const { client: supplied, maxRetries, idleTimeoutMs } = target.options;
  const headers = { 'content-type': 'application/json', ...withheldHeaders(target, apiKey), ...target.options.headers };
  const limits = definedOnly({ maxRetries, timeout: idleTimeoutMs });
  let client: OpenAIClient | undefined;
  const open = (): OpenAIClient =>
    (client ??= supplied ? adaptClient(supplied, target, apiKey) : ownClient(target, apiKey));

  return {
    idleTimeoutMs: idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS,
    key: () => apiKey ?? (typeof client?.apiKey === 'string' ? client.apiKey : undefined),

    async post(path, text, { signal, once }) {
      try {
        const client = open();
        // AzureOpenAI finds the deployment for its URL in the body, which must then be an object.
        const body: unknown = 'apiVersion' in client ? JSON.parse(text) : text;
        return await client
          .post(path, { body, headers, signal, ...limits, ...(once && { maxRetries: 0 }) })
          .asResponse();
      } catch (error) {
        throw asFailure(error);
      }
    },

    async ask(url, body) {
      const options = { body, headers, ...limits, maxRetries: 0 };
      return (await open()[body ? 'post' : 'get'](url, options).asResponse()).json() as never;
    },
  };
}

function ownClient({ provider, url, options }: Target, apiKey: string | undefined): OpenAIClient {
  // Given no key, the client would take OPENAI_API_KEY. The stand-in is never sent.
  const settings = { ...addressOf(url), apiKey: apiKey ?? 'none', adminAPIKey: null, fetch: options.fetch };
  return createClient({ ...settings, timeout: DEFAULT_IDLE_TIMEOUT_MS }, { isOpenAI: provider === 'openai' });
}

function adaptClient(client: OpenAIClient, { url, options }: Target, apiKey: string | undefined): OpenAIClient {
  const changes = definedOnly({ apiKey, fetch: options.fetch, ...(options.baseURL && addressOf(url)) });
  return Object.keys(changes).length > 0 ? client.withOptions(changes) : client;
}

/** Headers that a client fills from OPENAI_* variables. `null` removes one. */
function withheldHeaders({ provider, options }: Target, apiKey: string | undefined): Record<string, null> {
  if (provider === 'openai') return {};
  const names = ['openai-organization', 'openai-project'];
  if (options.client) {
    const custom = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[ \t]*[\w-]+(?=[ \t]*:)/gm) ?? [];
    names.push(...custom.map((name) => name.trim()).filter((name) => !/^content-type$/i.test(name)));
  } else if (!apiKey) names.push('authorization');
  return Object.fromEntries(names.map((name) => [name, null]));
}

function addressOf(url: URL): object {
  const baseURL = url.origin + url.pathname;
  return url.search ? { baseURL, defaultQuery: Object.fromEntries(url.searchParams) } : { baseURL };
}

/** The client's error classes differ between its builds, so errors are told apart by their fields. */
function asFailure(thrown: unknown): unknown {
  const { status, error, message, code } = thrown as Error & { status?: number; error?: unknown; code?: string };
  if (code === 'MODULE_NOT_FOUND') return thrown;
  if (typeof status === 'number') return reportedFailure(error ?? message, status);
  return message?.startsWith('Request timed out')
    ? new Failure('stalled')
    : new Failure('unreachable', causesOf(thrown));
}
