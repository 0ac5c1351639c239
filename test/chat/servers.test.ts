import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import cors from '@fastify/cors';
import express from 'express';
import Fastify from 'fastify';
import { Hono } from 'hono';
import { closing, listening } from '../mcp/support/closing';
import { calls, gate, tool } from '../support/script';
import { chatClient, plain } from './support/client';
import { API, desk, say } from './support/desk';

const SERVERS = {
  'node:http': (handler) => listening(handler.handle),
  'Express with a parser': (handler) => listening(express().use(express.json()).use('/api/chat', handler.handle)),
  'Express without one': (handler) => listening(express().use('/api/chat', handler.handle)),
  async Fastify(handler) {
    const app = closing(Fastify({ forceCloseConnections: true }));
    app.all('/api/chat', handler.handle).all('/api/chat/*', handler.handle);
    return app.listen({ host: '127.0.0.1', port: 0 });
  },
};
const context = () => ({ user: 'ann' });

test.each(Object.keys(SERVERS))(
  '%s serves a chat, and its own request reaches `context` and the tools',
  async (name) => {
    const seen = [];
    const toolkits = [tool('look', (_, { request }) => request === seen[0])];
    const { handler } = desk([calls('look'), 'Hello.'], {
      toolkits,
      show: ['look'],
      context: (request) => (seen.push(request), context()),
    });
    const api = `${await SERVERS[name](handler)}/api/chat`;
    const chat = chatClient(6, { api, id: 'a/b é' });
    await chat.sendMessage({ text: 'Hi' });
    expect(chat.parts()).toMatchObject([{ output: 'true' }, { text: 'Hello.' }]);
    const thread = `${api}/${encodeURIComponent(chat.id)}`;
    expect(((await (await fetch(thread)).json()) as any).messages).toEqual(plain(chat.messages));
    expect([
      (await fetch(`${thread}/stream`)).status,
      (await fetch(`${thread}/stop`, { method: 'POST' })).status,
    ]).toEqual([204, 200]);
    expect('raw' in seen[0]).toBe(name === 'Fastify');
  },
);

test('Hono serves a chat under another path, and waitUntil gets the run', async () => {
  const waitUntil = jest.fn();
  const { handler } = desk(['Hello.'], { path: '/assistant/', waitUntil });
  const app = new Hono().all('/assistant/*', (c) => handler.fetch(c.req.raw));
  const chat = chatClient(6, { api: '/assistant', fetch: app.request });
  await chat.sendMessage({ text: 'Hi' });
  expect(chat.text()).toBe('Hello.');
  await expect(waitUntil.mock.calls[0][0]).resolves.toBeUndefined();
});

test("the headers of Fastify's CORS plugin are kept", async () => {
  const app = closing(Fastify({ forceCloseConnections: true }));
  await app.register(cors, { origin: 'https://app.invalid', exposedHeaders: 'x-trace' });
  app.all('/api/chat', desk([], { context }).handler.handle);
  const response = await fetch(`${await app.listen({ host: '127.0.0.1', port: 0 })}/api/chat`);
  expect([response.status, response.headers.get('access-control-expose-headers')]).toEqual([200, 'x-trace']);
});

test('a closed tab lets the run finish', async () => {
  const [work, closed, ended] = [gate(), gate(), gate()];
  const toolkits = [tool('work', () => work.opened)];
  const { handler, thread } = desk([calls('work'), 'Done.'], { toolkits, context, waitUntil: ended.open });
  const url = await listening((request, response) => handler.handle(request, response.on('close', closed.open)));
  const body = JSON.stringify({ id: 't', message: say('u1', 'Go') });
  const response = await fetch(`${url}/api/chat`, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json' },
  });
  await response.body.cancel();
  await closed.opened;
  work.open('Worked');
  await ended.opened;
  expect((await thread()).messages.at(-1).content).toBe('Done.');
});

describe('status 413', () => {
  test.each([
    ['states its length', { 'content-length': 33 * 2 ** 20 }, 10],
    ['does not', {}, 33 * 2 ** 20],
  ])('comes before the end of a body that %s', async (_, headers, sent) => {
    const url = await listening(desk([], { context }).handler.handle);
    const request = httpRequest(`${url}/api/chat`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
    });
    request.on('error', () => {}).write(Buffer.alloc(sent, ' '));
    const [response] = await once(request, 'response');
    expect([response.statusCode, String(await response.toArray())]).toEqual([
      413,
      expect.stringContaining('33554432 bytes'),
    ]);
  });

  test('ends the reading of an endless web request, which may then break without harm', async () => {
    let source;
    const body = new ReadableStream({ pull: (stream) => (source = stream).enqueue(Buffer.alloc(1000)) });
    const request = new Request(API, {
      method: 'POST',
      body,
      duplex: 'half',
      headers: { 'content-type': 'application/json' },
    } as any);
    expect((await desk([], { context, maxBodyBytes: 5000 }).handler.fetch(request)).status).toBe(413);
    source.error(new Error('The client left.'));
    await new Promise(setImmediate);
  });

  test("is given for a message's attachments together", async () => {
    const { post } = desk(['Seen.'], { maxAttachmentBytes: 6 });
    const file = { type: 'file', url: 'data:image/png;base64,AAAA' };
    const send = async (parts) => (await post({ messages: [{ id: 'u1', role: 'user', parts }] })).status;
    expect([await send([file, file, file]), await send([file, file])]).toEqual([413, 200]);
  });
});

test.each([
  ['POST', '', '{', 400, 'not JSON'],
  ['POST', '', 'null', 400, '`id`'],
  ['POST', '', { id: 't', messages: [] }, 400, '`messages`'],
  ['POST', '', { id: 't', messages: [say('u1', ' ')] }, 400, 'neither text'],
  ['POST', '', { id: 't', messages: [say('x'.repeat(201), 'Hi')] }, 400, '200 characters'],
  ['POST', '', { id: 't', messages: [say('u1', 'Hi')], trigger: 'steer' }, 400, '`trigger`'],
  ['GET', '/%E0', undefined, 400, 'encoded'],
  ['GET', '?limit=0', undefined, 400, '`limit`'],
  ['GET', 's/t', undefined, 404, '/api/chat'],
  ['PUT', '/t', undefined, 405, 'method'],
])('%s %s with %j is refused with its cause', async (method, path, body, status, cause) => {
  const response = await desk([]).call(method, path, { body });
  expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(cause)]);
});
