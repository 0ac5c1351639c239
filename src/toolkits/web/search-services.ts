import { urlToHttpOptions } from 'node:url';
import { ToolException, UsageError } from '../../index';
import { excerpt } from '../../json/excerpt';
import { checkOptions, FUNCTION, TEXT } from '../../options/check-options';
import { readUpTo } from './http-request';

/** Your own SearXNG instance, with `json` among its formats, or Brave's or Tavily's API. */
export type SearchService = (
  | { provider: 'searxng'; baseURL: string }
  | { provider: 'brave' | 'tavily'; apiKey: string | undefined; baseURL?: string }
) & {
  /** Makes the requests, through a proxy for example. Default: the global `fetch`. */
  fetch?(url: string, init: SearchRequest): Promise<{ status: number; body: object | null }>;
};

/** No more than every `fetch` takes, since the types of Node's own and of a package's do not agree. */
interface SearchRequest {
  method: string;
  headers: Texts;
  body?: string;
  redirect: 'manual';
  signal: AbortSignal;
}

export interface SearchResult {
  title: string;
  url: string;
  snippet: string;
}

export type Search = (query: string, count: number, signal: AbortSignal) => Promise<SearchResult[]>;

interface Answer {
  type?: string;
  results?: unknown;
  web?: { results?: unknown };
  /** From SearXNG: pairs of an engine and what went wrong with it. */
  unresponsive_engines?: unknown;
}

type Texts = Record<string, string>;

interface Provider {
  baseURL?: string;
  path: string;
  maxWords?: number;
  /** What a status most likely means. */
  hints?: Record<number, string>;
  /** A body makes it a POST. */
  request(query: string, count: number, apiKey: string): { params?: Texts; headers: Texts; body?: string };
  results(answer: Answer): unknown;
}

const PROVIDERS: Record<SearchService['provider'], Provider> = {
  searxng: {
    path: '/search',
    hints: {
      403: ' Its settings may not have json among the formats.',
      429: " Its limiter may not have this application's address in pass_ip.",
    },
    // Its limiter refuses a request that does not accept HTML, whatever the format.
    request: (q) => ({ params: { q, format: 'json' }, headers: { accept: 'application/json, text/html;q=0.1' } }),
    results({ results, unresponsive_engines: failed }) {
      if (Object(results).length > 0 || !Array.isArray(failed) || failed.length === 0) return results;
      const engines = excerpt(failed.map((pair) => [pair].flat().join(': ')).join('; '), 500);
      throw new ToolException(
        `The search failed, so there may well be results. These engines gave no answer: ${engines}`,
      );
    },
  },
  brave: {
    baseURL: 'https://api.search.brave.com',
    path: '/res/v1/web/search',
    maxWords: 50,
    request: (q, count, apiKey) => ({
      params: { q, count: String(count), text_decorations: 'false' },
      headers: { 'x-subscription-token': apiKey },
    }),
    // Brave leaves `web` out when it finds nothing.
    results: (answer) => answer.web?.results ?? (answer.type === 'search' ? [] : undefined),
  },
  tavily: {
    baseURL: 'https://api.tavily.com',
    path: '/search',
    request: (query, count, apiKey) => ({
      body: JSON.stringify({ query, max_results: count }),
      headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
    }),
    results: (answer) => answer.results,
  },
};

const MAX_ANSWER_BYTES = 2 * 2 ** 20;

/** The application chose this address, so it may be private. No redirect is followed, so the key goes nowhere else. */
export function searchOf(service: SearchService): Search {
  if (!Object.hasOwn(PROVIDERS, service.provider)) {
    throw new UsageError("WebToolkit: search.provider must be 'searxng', 'brave' or 'tavily'.");
  }
  checkOptions<object>('WebToolkit, search', service, { provider: TEXT, baseURL: TEXT, apiKey: TEXT, fetch: FUNCTION });
  const provider = PROVIDERS[service.provider];
  const baseURL = service.baseURL ?? provider.baseURL ?? '';
  if (!/^https?:\/\//i.test(baseURL) || !URL.canParse(baseURL)) {
    throw new UsageError('WebToolkit: search.baseURL must be an http or https URL.');
  }
  const apiKey = service.provider === 'searxng' ? '' : (service.apiKey?.trim() ?? '');
  if (service.provider !== 'searxng' && !/^[!-~]+$/.test(apiKey)) {
    throw new UsageError(`WebToolkit: search.apiKey is missing or not valid, and ${service.provider} needs one.`);
  }
  const shown = (value: unknown, maxChars: number): string => {
    const text = typeof value === 'string' ? value : '';
    return excerpt(apiKey ? text.replaceAll(apiKey, '[key]') : text, maxChars);
  };

  return async (query, count, signal) => {
    const { maxWords = Infinity } = provider;
    if (query.trim().split(/\s+/).length > maxWords) {
      throw new ToolException(`A query may have at most ${maxWords} words. Shorten it.`);
    }
    const { params = {}, headers, body } = provider.request(query, count, apiKey);
    const url = new URL(baseURL);
    const login = takeLogin(url);
    const basePath = url.pathname.replace(/\/+$/, '');
    url.pathname = basePath.endsWith(provider.path) ? basePath : basePath + provider.path;
    for (const [name, value] of Object.entries(params)) url.searchParams.set(name, value);

    const { status, body: answer } = await (service.fetch ?? fetch)(url.href, {
      method: body ? 'POST' : 'GET',
      headers: { 'user-agent': 'toolwright', accept: 'application/json', ...login, ...headers },
      body,
      redirect: 'manual',
      signal,
    }).catch((cause) => {
      throw new ToolException('The search service cannot be reached.', { cause });
    });
    // The body of a refusal may quote the key.
    if (status !== 200) {
      throw new ToolException(`The search service answered with status ${status}.${provider.hints?.[status] ?? ''}`);
    }
    const results = provider.results(
      parse(await readUpTo((answer ?? []) as AsyncIterable<Uint8Array>, MAX_ANSWER_BYTES)),
    );
    if (!Array.isArray(results)) throw new ToolException('The search service gave an answer with no list of results.');
    return results
      .filter((result) => typeof result?.url === 'string')
      .slice(0, count)
      .map(({ title, url, content, description }) => ({
        title: shown(title, 300),
        url: shown(url, 2000),
        snippet: shown(content ?? description, 1000),
      }));
  };
}

/** `fetch` refuses an address with a user name, so that moves to a header. */
function takeLogin(url: URL): Texts {
  const { auth } = urlToHttpOptions(url);
  url.username = url.password = '';
  return auth ? { authorization: `Basic ${Buffer.from(auth).toString('base64')}` } : {};
}

function parse(body: Buffer): Answer {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}
