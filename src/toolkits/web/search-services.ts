import { ToolException, UsageError } from '../../index';
import { excerpt } from '../../json/excerpt';
import { readBody, send } from './http-request';
import type { HttpRequest } from './http-request';

/** Your own SearXNG instance, with `json` among its formats, or Brave's or Tavily's API. */
export type SearchService =
  | { provider: 'searxng'; baseURL: string }
  | { provider: 'brave' | 'tavily'; apiKey: string | undefined; baseURL?: string };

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
}

interface Provider {
  baseURL?: string;
  path: string;
  request(query: string, count: number, apiKey: string): Omit<HttpRequest, 'url'> & { params?: Record<string, string> };
  results(answer: Answer): unknown;
}

const PROVIDERS: Record<SearchService['provider'], Provider> = {
  searxng: {
    path: '/search',
    request: (q) => ({ params: { q, format: 'json' }, headers: {} }),
    results: (answer) => answer.results,
  },
  brave: {
    baseURL: 'https://api.search.brave.com',
    path: '/res/v1/web/search',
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
    const { params = {}, headers, body } = provider.request(query, count, apiKey);
    const url = new URL(baseURL);
    const basePath = url.pathname.replace(/\/+$/, '');
    url.pathname = basePath.endsWith(provider.path) ? basePath : basePath + provider.path;
    for (const [name, value] of Object.entries(params)) url.searchParams.set(name, value);

    const response = await send({ url, headers: { accept: 'application/json', ...headers }, body }, () => true, signal);
    // The body of a refusal may quote the key.
    if (response.statusCode !== 200)
      throw new ToolException(`The search service answered with status ${response.statusCode}.`);
    const results = provider.results(parse(await readBody(response, MAX_ANSWER_BYTES)));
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

function parse(body: Buffer): Answer {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}
