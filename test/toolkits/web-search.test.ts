import { once } from 'node:events';
import { createServer } from 'node:http';
import { inspect } from 'node:util';
import { connect } from 'node:net';
import { WebToolkit } from 'toolwright/toolkits';
import { fetch, ProxyAgent } from 'undici';
import { closing } from '../mcp/support/closing';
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
    {
      method: 'GET',
      url: '/search?q=tea+%26+caf%C3%A9&format=json',
      headers: { accept: expect.stringContaining('text/html'), 'accept-language': expect.any(String) },
    },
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

test('engines that gave no answer are a failure, unless others found something', async () => {
  const unresponsive_engines = [
    ['google', 'CAPTCHA'],
    ['brave', 'timeout'],
  ];
  const giving = (body) => setUp('searxng', answer(JSON.stringify(body)));
  expect(await (await giving({ results: [], unresponsive_engines })).error('web_search', { query })).toMatch(
    /search failed.*google: CAPTCHA; brave: timeout/,
  );
  expect(await (await giving({ results: [hit], unresponsive_engines })).json('web_search', { query })).toHaveLength(1);
  expect(await (await giving({ results: [], unresponsive_engines: [] })).json('web_search', { query })).toEqual([]);
  expect(await (await setUp('searxng', answer('', {}, 429))).error('web_search', { query })).toMatch(/429.*pass_ip/);
});

test('a query with more words than Brave takes is not sent', async () => {
  const { server, error, json } = await setUp('brave', answer('{"type":"search"}'));
  expect(await error('web_search', { query: 'a '.repeat(51) })).toMatch(/at most 50 words/);
  expect(server.requests).toEqual([]);
  expect(await json('web_search', { query: 'a '.repeat(50) })).toEqual([]);
});

test('a search goes through a proxy, with the login of its address', async () => {
  const server = await serve(answer(JSON.stringify({ results: [hit] })));
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket
      .pipe(connect(server.port, '127.0.0.1').on('error', () => {}))
      .pipe(socket)
      .on('error', () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const dispatcher = new ProxyAgent(`http://127.0.0.1:${(proxy.address() as any).port}`);
  closing({ close: () => (proxy.close(), dispatcher.destroy()) });
  const search: any = {
    provider: 'searxng',
    baseURL: server.url.replace('//', '//me:p%40ss@'),
    fetch: (url, init) => fetch(url, { ...init, dispatcher }),
  };
  expect(await caller(new WebToolkit({ search })).json('web_search', { query })).toMatchObject([hit]);
  expect(tunnels).toEqual([`127.0.0.1:${server.port}`]);
  expect(server.requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

test.each([
  ['hangs up', (request) => request.socket.destroy(), /^The search service cannot be reached.$/],
  ['breaks off', (_, response) => response.write('{', () => response.destroy()), /request failed|cannot be reached/],
  ['sends too much', answer(' '.repeat(3e6)), /larger than the limit/],
])('a service that %s gives an error result', async (_, handle, message) => {
  expect(await (await setUp('tavily', handle)).error('web_search', { query })).toMatch(message);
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
  [{ provider: 'brave', apiKey, proxy: 'here' }, 'no option "proxy"'],
  [{ provider: 'brave', apiKey: undefined }, 'search.apiKey'],
])('refuses the service %j', (search, message) => {
  expect(() => new WebToolkit({ search } as any)).toThrow(message);
});
