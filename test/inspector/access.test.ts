import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request, Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { UsageError } from 'toolwright';
import { Inspection } from '../../src/inspector/inspection';
import { serve } from '../../src/inspector/server';
import { tool } from '../support/script';
import { inspect } from './client';
import { shop } from './shop';

async function guarded() {
  const ran = jest.fn();
  const inspector = await inspect(shop([], { more: [tool('ping', ran)] }));
  const { port, token } = inspector;
  async function send({
    headers = {},
    body = '{"name":"ping","args":"","context":{},"isExact":false}',
    ...options
  }: any = {}) {
    const given = Object.entries({ authorization: `Bearer ${token}`, ...headers }).filter(([, value]) => value);
    const target = { host: '127.0.0.1', port, method: 'POST', path: '/api/call', agent: false, ...options };
    const [response] = await once(request({ ...target, headers: Object.fromEntries(given) }).end(body), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { ...inspector, send, ran };
}

test('listens on loopback only, with a token of its own in the fragment', async () => {
  const listen = jest.spyOn(Server.prototype, 'listen');
  const [first, second] = [await inspect(shop()), await inspect(shop())];
  expect((listen.mock.contexts[0] as Server).address()).toMatchObject({ address: '127.0.0.1' });
  listen.mockRestore();
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
  expect(first.token).not.toBe(second.token);
});

test('runs a tool for its own page, under either name of loopback', async () => {
  const { send, port, ran, until } = await guarded();
  for (const host of [`127.0.0.1:${port}`, `localhost:${port}`]) {
    await until(JSON.parse((await send({ headers: { host, origin: `http://${host}` } })).body));
  }
  expect(ran).toHaveBeenCalledTimes(2);
});

test('refuses a missing or wrong token, and one in the address', async () => {
  const { send, token, ran } = await guarded();
  for (const authorization of [undefined, 'Bearer', `Bearer ${token.slice(1)}`, `Bearer ${token}x`]) {
    const { status, body } = await send({ headers: { authorization }, path: `/api/call?token=${token}` });
    expect(status).toBe(401);
    expect(body).not.toContain(token);
  }
  expect(ran).not.toHaveBeenCalled();
});

test('refuses another Host or Origin, even with the token', async () => {
  const { send, port, ran } = await guarded();
  const hosts = [`other.test:${port}`, `localhost.other.test:${port}`, 'localhost'];
  const origins = ['http://other.test', `http://127.0.0.1:${port + 1}`, 'null'];
  for (const headers of [...hosts.map((host) => ({ host })), ...origins.map((origin) => ({ origin }))]) {
    expect((await send({ headers })).status).toBe(403);
    expect((await send({ headers, method: 'GET', path: '/', body: '' })).status).toBe(403);
  }
  expect(ran).not.toHaveBeenCalled();
});

test('serves the page under a strict policy, with no secret in it, and no other file', async () => {
  const { send, token } = await guarded();
  const get = (path) => send({ method: 'GET', path, body: '' });
  const { status, headers, body } = await get('/');
  expect(status).toBe(200);
  expect(body).not.toContain(token);
  expect(headers['referrer-policy']).toBe('no-referrer');
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
  for (const path of ['/../server.js', '/api/overview']) expect((await get(path)).status).toBe(404);
});

test.each([
  ['a body past the limit', { headers: { 'content-length': 5_000_000 } }, 413, '4 MiB'],
  ['a body of unknown length', { headers: { 'transfer-encoding': 'chunked' } }, 411, 'Content-Length'],
  ['broken JSON', { body: '{' }, 400, 'not JSON'],
  ['null', { body: 'null' }, 400, 'must be a string'],
  ['a list for a context', { body: '{"name":"ping","args":"","context":[]}' }, 400, 'must be an object'],
  ['an unknown tool', { body: '{"name":"pong","args":"","context":{},"isExact":false}' }, 404, 'no such tool'],
  ['an unknown request', { path: '/api/constructor' }, 404, 'no such request'],
])('refuses %s', async (_name, options, status, words) => {
  const { send } = await guarded();
  expect(await send(options)).toMatchObject({ status, body: expect.stringContaining(words) });
});

test('says so when its port is taken', async () => {
  const { port } = await inspect(shop());
  const starting = serve(new Inspection(shop()), port);
  await expect(starting).rejects.toThrow(UsageError);
  await expect(starting).rejects.toThrow(`cannot listen on port ${port}`);
});

test('ships the licences of what the page bundles', () => {
  const licences = readFileSync('dist/inspector/page/LICENSES.txt', 'utf8');
  expect(licences).toMatch(/^react-dom [\d.]+ \(MIT\)\s+MIT License/m);
  expect(licences).toMatch(/^react-markdown [\d.]+ \(MIT\)\s+The MIT License/m);
});
