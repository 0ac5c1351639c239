import { inspect } from 'node:util';
import { WebToolkit } from 'toolwright/toolkits';
import { caller } from './support/calling';
import { answer, serve } from './support/loopback';

const apiKey = 'key-1234';
const query = 'tea & café';
const hit = { title: 'Tea', url: 'https://example.com/tea' };

async function setUp(provider, handle) {
  const server = await serve(handle);
  const toolkit = new WebToolkit({
    search: { provider, apiKey, baseURL: `${server.url}/` },
    allowAddresses: ['127.0.0.2'],
  });
  return { server, toolkit, ...caller(toolkit) };
}

test.each([
  [
    'searxng',
    { results: Array(3).fill({ ...hit, content: 'Hot' }) },
    { method: 'GET', url: '/search?q=tea+%26+caf%C3%A9&format=json' },
  ],
  [
    'brave',
    { type: 'search', web: { results: Array(2).fill({ ...hit, description: 'Hot' }) } },
    {
      method: 'GET',
      url: '/res/v1/web/search?q=tea+%26+caf%C3%A9&count=2&text_decorations=false',
      headers: { 'x-subscription-token': apiKey, accept: 'application/json' },
    },
  ],
  [
    'tavily',
    { results: Array(2).fill({ ...hit, content: 'Hot', score: 0.9 }) },
    {
      method: 'POST',
      url: '/search',
      headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify({ query, max_results: 2 }),
    },
  ],
])('searches through %s', async (provider, body, request) => {
  const { server, json } = await setUp(provider, answer(JSON.stringify(body)));
  expect(await json('web_search', { query, count: 2 })).toEqual(Array(2).fill({ ...hit, snippet: 'Hot' }));
  expect(server.requests).toMatchObject([request]);
});

test('an answer that finds nothing is told from one that is broken', async () => {
  expect(await (await setUp('brave', answer('{"type":"search"}'))).json('web_search', { query })).toEqual([]);
  expect(await (await setUp('brave', answer('<html>'))).error('web_search', { query })).toMatch(/no list of results/);
});

test('the key is never shown', async () => {
  const refusing = await setUp('tavily', answer(`Bad key ${apiKey}`, {}, 401));
  expect(await refusing.error('web_search', { query })).toBe('The search service answered with status 401.');
  const echoing = await setUp('tavily', answer(JSON.stringify({ results: [{ ...hit, content: apiKey }] })));
  expect(await echoing.ok('web_search', { query })).not.toContain(apiKey);
  expect(inspect(echoing.toolkit, { depth: null })).not.toContain(apiKey);
});

test('the key goes neither to a redirect nor to a fetched page', async () => {
  const other = await serve(answer('page'), '127.0.0.2');
  const { error, ok } = await setUp('brave', answer('', { location: other.url }, 307));
  expect(await error('web_search', { query })).toMatch(/status 307/);
  expect(other.connections).toBe(0);
  await ok('fetch_page', { url: other.url });
  expect(JSON.stringify(other.requests)).not.toContain(apiKey);
});

test('with no service there is no search', async () => {
  expect(await caller(WebToolkit).error('web_search', { query })).toMatch(/fetch_page/);
});

test.each([
  [{ provider: 'other' }, 'search.provider'],
  [{ provider: 'searxng' }, 'search.baseURL'],
  [{ provider: 'brave', apiKey: undefined }, 'search.apiKey'],
])('refuses the service %j', (search, message) => {
  expect(() => new WebToolkit({ search } as any)).toThrow(message);
});
