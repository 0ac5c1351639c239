import { once } from 'node:events';
import { request } from 'node:http';
import { json, text as textOf } from 'node:stream/consumers';
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { OAuthError } from '@modelcontextprotocol/server';
import { ForbiddenException, UnauthorizedException } from '@nestjs/common';
import express from 'express';
import fastify from 'fastify';
import { CredentialsError } from 'toolwright';
import { createMcpHandler, serveHttp } from 'toolwright/mcp';
import { gate, tool } from '../support/script';
import { closing, listening } from './support/closing';
import { byHeader, Courses } from './support/courses';

const clientInfo = { name: 'test', version: '1' };
const message = (method, params = {}) => JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
const INITIALIZE = message('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
const urlOf = async (options = {}) => closing(await serveHttp({ toolkits: [Courses], ...options })).url;

async function post(url, headers = {}, body = INITIALIZE) {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const [response] = await once(
    request(url, { method: 'POST', headers: { ...usual, ...headers } }).end(body),
    'response',
  );
  const text = (await response.toArray()).join('');
  return {
    status: response.statusCode,
    text,
    session: response.headers['mcp-session-id'],
    challenge: response.headers['www-authenticate'],
  };
}

test('listens on loopback, and refuses other hosts and origins unless they are allowed', async () => {
  const closed = await urlOf();
  const open = await urlOf({ allowedHosts: ['API.example.com:443'], allowedOrigins: ['https://app.example.com'] });
  expect(closed).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  for (const headers of [{ host: 'api.example.com' }, { origin: 'https://app.example.com' }]) {
    expect([(await post(closed, headers)).status, (await post(open, headers)).status]).toEqual([403, 200]);
  }
  expect((await post(open, { origin: 'null' })).status).toBe(403);
  await expect(urlOf({ allowedHosts: ['*'] })).rejects.toThrow(/not a host name/);
});

test('does not take the letters of a text for a list of hosts', async () => {
  const url = await urlOf({ allowedHosts: 'api' });
  expect([(await post(url, { host: 'a' })).status, (await post(url, { host: 'api' })).status]).toEqual([403, 200]);
});

test.each([{ allowedOrigins: 'app.example.com' }, { maxSessions: NaN }, { maxBodyBytes: '4mb' }])(
  'refuses the option %p',
  (options) => expect(urlOf(options)).rejects.toThrow(`${Object.keys(options)[0]} must be`),
);

test('refuses a body that is too large or not JSON, and another path', async () => {
  const url = await urlOf({ maxBodyBytes: 1000 });
  const large = message('ping', { padding: 'x'.repeat(1000) });
  expect((await post(url, {}, large)).status).toBe(413);
  expect((await post(url, { 'transfer-encoding': 'chunked' }, large)).status).toBe(413);
  expect((await post(url, {}, '{"jsonrpc":')).status).toBe(400);
  expect((await post(url, { 'content-type': 'text/plain' })).status).toBe(415);
  expect((await post(`${url}x`)).status).toBe(404);
  expect((await post(url)).status).toBe(200);
});

test.each([
  ['a CredentialsError', new CredentialsError('hunter2'), 401, 'Bearer'],
  ["NestJS's 401", new UnauthorizedException('hunter2'), 401, 'Bearer'],
  ["NestJS's 403", new ForbiddenException('hunter2'), 403, undefined],
  ["the SDK's error", new OAuthError('invalid_token', 'hunter2'), 401, 'Bearer'],
  ['a bare 401', new Response(null, { status: 401 }), 401, 'Bearer'],
  ['a challenge', new Response(null, { status: 401, headers: { 'www-authenticate': 'Basic' } }), 401, 'Basic'],
  ['another answer', new Response('Pay first.', { status: 402 }), 402, undefined],
  ['an outage', new Error('hunter2'), 500, undefined],
])(
  'a context function that throws %s gives its status, without the text of an error',
  async (_, error, status, challenge) => {
    const onError = jest.fn();
    const answer = await post(await urlOf({ context: () => Promise.reject(error), onError }));
    expect(answer).toEqual({ status, challenge, text: expect.not.stringContaining('hunter2') });
    expect(onError.mock.calls).toEqual(status === 500 ? [[error]] : []);
  },
);

test.each([undefined, null, false])('a context function that gives %s refuses the request', async (nothing) => {
  expect(await post(await urlOf({ context: async () => nothing }))).toMatchObject({ status: 401, challenge: 'Bearer' });
});

test('the official client finds the authorisation server from a 401, and calls with its token', async () => {
  const forms = [];
  const issuer = await listening(async (incoming, response) => {
    if (incoming.method === 'POST') forms.push(Object.fromEntries(new URLSearchParams(await textOf(incoming))));
    const endpoints = { authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token` };
    const metadata = { issuer, ...endpoints, response_types_supported: ['code'] };
    const body = incoming.method === 'POST' ? { access_token: 'u9', token_type: 'Bearer' } : metadata;
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const resource = `${await listening((...exchange) => handler(...exchange))}/api/mcp`;
  const context = ({ headers }) => {
    if (headers.get('authorization') !== 'Bearer u9') throw new CredentialsError('No token.');
    return { userId: 'u9' };
  };
  const oauth = { resource, authorizationServers: [issuer], scopes: ['courses'] };
  const handler: any = closing(createMcpHandler({ toolkits: [Courses], context, oauth }));
  const authProvider = new ClientCredentialsProvider({ clientId: 'a', clientSecret: 'b', expectedIssuer: issuer });
  const client = closing(new Client(clientInfo));
  await client.connect(new StreamableHTTPClientTransport(new URL(resource), { authProvider }));
  expect(JSON.stringify(await client.callTool({ name: 'book', arguments: { seats: 1 } }))).toContain('u9');
  expect(forms).toMatchObject([{ resource, scope: 'courses' }]);
});

test("serveHttp serves the metadata to anybody, and adds it to the application's own challenge", async () => {
  const headers = { 'www-authenticate': 'Bearer error="insufficient_scope", scope="admin"' };
  const oauth = {
    resource: 'https://api.example.com/mcp',
    authorizationServers: ['https://login.example.com'],
    scopes: ['a'],
  };
  const url = await urlOf({ oauth, context: () => Promise.reject(new Response(null, { status: 403, headers })) });
  const path = '/.well-known/oauth-protected-resource/mcp';
  expect((await post(url, { host: 'api.example.com' })).challenge).toBe(
    `${headers['www-authenticate']}, resource_metadata="https://api.example.com${path}"`,
  );
  expect(
    await (await fetch(new URL(path, url), { headers: { origin: 'https://app.example.com' } })).json(),
  ).toMatchObject({
    resource: oauth.resource,
    authorization_servers: oauth.authorizationServers,
  });
  await expect(urlOf({ oauth: { resource: '/mcp' } })).rejects.toThrow(
    /resource must be[^]*authorizationServers must be/,
  );
});

test('a session with a call under way outlasts idle ones, and is never ended for a new one', async () => {
  const [started, finish] = [[gate(), gate()], gate()];
  const pay = tool('pay', async ({ n }) => (started[n].open(), await finish.opened, 'paid'));
  const url = await urlOf({ toolkits: [pay], maxSessions: 2 });
  async function paying(n) {
    const headers = { 'mcp-session-id': (await post(url)).session };
    const answer = post(url, headers, message('tools/call', { name: 'pay', arguments: { n } }));
    await started[n].opened;
    return { headers, answer };
  }
  const first = await paying(0);
  for (let count = 0; count < 5; count++) await post(url);
  const second = await paying(1);
  second.answer.catch(() => {});
  expect((await post(url)).status).toBe(503);
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
  await post(url, second.headers, JSON.stringify(cancel));
  expect((await post(url)).status).toBe(200);
  finish.open();
  expect((await first.answer).text).toContain('paid');
});

test("a session does not keep its opener's context", async () => {
  const url = await urlOf({ context: byHeader });
  const { session } = await post(url, { 'x-user': 'first' });
  const book = message('tools/call', { name: 'book', arguments: { seats: 1 } });
  expect((await post(url, { 'x-user': 'second', 'mcp-session-id': session }, book)).text).toContain('second');
});

test('past maxSessions, the session that was unused for longest ends', async () => {
  const url = await urlOf({ maxSessions: 2 });
  const ping = async ({ session }) => (await post(url, { 'mcp-session-id': session }, message('ping'))).status;
  const [first, second] = [await post(url), await post(url)];
  await ping(first);
  const third = await post(url);
  expect([await ping(first), await ping(second), await ping(third)]).toEqual([200, 404, 200]);
  expect(await post(await urlOf({ maxSessions: 0 }))).toMatchObject({ status: 200, session: undefined });
});

test("mounts behind an application's body parser and authentication", async () => {
  const context = ({ authInfo }) => ({ userId: authInfo.clientId });
  const handler = closing(createMcpHandler({ toolkits: [Courses], context }));
  const url = await listening(async (incoming, response) => {
    await handler(Object.assign(incoming, { body: await json(incoming), auth: { clientId: 'u7' } }), response);
  });
  expect((await post(url, {}, message('tools/call', { name: 'book', arguments: { seats: 1 } }))).text).toContain('u7');
});

test.each([
  [
    'Express',
    async (handler) => {
      const app = express();
      app.use((incoming, response, next) => ((incoming.user = 'u7'), response.set('x-hook', 'kept'), next()));
      return listening(app.use(['/mcp', handler.metadataPath], handler));
    },
  ],
  [
    'Fastify',
    async (handler) => {
      const app: any = fastify();
      app.addHook(
        'onRequest',
        async (incoming, reply) => void ((incoming.user = 'u7'), reply.header('x-hook', 'kept')),
      );
      await app.all('/mcp', handler).get(handler.metadataPath, handler).ready();
      return listening(app.routing);
    },
  ],
])("mounts in %s, with its metadata, the framework's request and its headers", async (_, mount) => {
  const oauth = { resource: 'https://api.example.com/mcp', authorizationServers: ['https://login.example.com'] };
  const context = ({ request }: any) => ({ userId: request.user });
  const handler = closing(createMcpHandler({ toolkits: [Courses], context, oauth }));
  const url = await mount(handler);
  const book = message('tools/call', { name: 'book', arguments: { seats: 1 } });
  expect((await post(`${url}/mcp`, {}, book)).text).toContain('u7');
  const metadata = await fetch(url + handler.metadataPath);
  expect([metadata.headers.get('x-hook'), await metadata.json()]).toMatchObject(['kept', { resource: oauth.resource }]);
});
