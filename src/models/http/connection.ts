import type { OpenAIClient } from '../model-options';
import type { Target } from '../target';
import { causesOf, Failure, reportedFailure } from './failure';

const DEFAULT_IDLE_TIMEOUT_MS = 300_000;
const LONGEST_RETRY_WAIT_SECONDS = 60;

export interface Connection {
  idleTimeoutMs: number;
  key(): string | undefined;
  /** Gives a response with a good status and an unread body, or throws a `Failure`. */
  post(path: string, body: string, signal?: AbortSignal): Promise<Response>;
}

/** The members of the `OpenAI` class that ours adjusts. They are the same in versions 6 and 7. */
interface ClientInternals extends OpenAIClient {
  _options: { defaultHeaders?: unknown };
  makeStatusError(status: number, body: unknown, text: string | undefined): unknown;
  shouldRetry(response: Response): Promise<boolean>;
}

export function connect(target: Target, apiKey: string | undefined): Connection {
  const { client: supplied, maxRetries, idleTimeoutMs } = target.options;
  const headers = { 'content-type': 'application/json', ...withheldHeaders(target, apiKey) };
  const limits = definedOnly({ maxRetries, timeout: idleTimeoutMs });
  let client: OpenAIClient | undefined;

  return {
    idleTimeoutMs: idleTimeoutMs ?? DEFAULT_IDLE_TIMEOUT_MS,
    key: () => apiKey ?? (typeof client?.apiKey === 'string' ? client.apiKey : undefined),

    async post(path, text, signal) {
      try {
        client ??= supplied ? adaptClient(supplied, target, apiKey) : createClient(target, apiKey);
        // AzureOpenAI finds the deployment for its URL in the body, which must then be an object.
        const body: unknown = 'apiVersion' in client ? JSON.parse(text) : text;
        return await client.post(path, { body, headers, signal, ...limits }).asResponse();
      } catch (error) {
        throw asFailure(error);
      }
    },
  };
}

function createClient({ provider, url, options }: Target, apiKey: string | undefined): OpenAIClient {
  const { OpenAI: Base } = require('openai') as { OpenAI: new (options: object) => ClientInternals };

  // The class's name goes into the User-Agent header.
  class OpenAI extends Base {
    /** Version 6 loses an error body that is not shaped like OpenAI's, as Mistral's and Gemini's are not. */
    override makeStatusError(status: number, parsed: unknown, text: string | undefined): unknown {
      const body = (Array.isArray(parsed) ? parsed[0] : parsed) as { error?: unknown } | undefined;
      return Object.assign(new Error(), { status, error: body?.error ?? body ?? text });
    }

    /** Version 6 would wait for as long as it is told, hours included. */
    override async shouldRetry(response: Response): Promise<boolean> {
      const asked = response.headers.get('retry-after') ?? '0';
      const seconds = Number.isNaN(Number(asked)) ? (Date.parse(asked) - Date.now()) / 1000 : Number(asked);
      return seconds > LONGEST_RETRY_WAIT_SECONDS ? false : super.shouldRetry(response);
    }
  }

  const client = new OpenAI({
    ...addressOf(url),
    // Given nothing, the client would take OPENAI_API_KEY. The stand-in is never sent.
    apiKey: apiKey ?? 'none',
    adminAPIKey: null,
    fetch: options.fetch,
    timeout: DEFAULT_IDLE_TIMEOUT_MS,
  });
  // These come from OPENAI_CUSTOM_HEADERS, which no option turns off.
  if (provider !== 'openai') client._options.defaultHeaders = undefined;
  return client;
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

function definedOnly(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** The client's error classes differ between its builds, so errors are told apart by their fields. */
function asFailure(thrown: unknown): unknown {
  const { status, error, message, code } = thrown as Error & { status?: number; error?: unknown; code?: string };
  if (code === 'MODULE_NOT_FOUND') return thrown;
  if (typeof status === 'number') return reportedFailure(error ?? message, status);
  // A caller who aborts has had its answer already, so an abort here is the client's time-out.
  const causes = causesOf(thrown);
  return /^Request timed out|was aborted/.test(causes) ? new Failure('stalled') : new Failure('unreachable', causes);
}
