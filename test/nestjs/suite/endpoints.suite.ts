import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import {
  Controller,
  Get,
  Inject,
  Injectable,
  Module,
  Post,
  Req,
  Scope,
  UseGuards,
  VersioningType,
} from '@nestjs/common';
import { APP_GUARD, REQUEST } from '@nestjs/core';
import { Throttle, ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { InjectContext, InMemoryThreads, Tool } from 'toolwright';
import { ToolwrightModule } from 'toolwright/nestjs';
import { as, gate, LoginGuard, obedientModel, platform, requestOf, start, userOf } from './application';

const described = { description: 'A tool.' };

@Controller('me')
@UseGuards(LoginGuard)
class Me {
  @Tool(described)
  @Get()
  byRoute(@Req() request) {
    return `route of ${request.user}`;
  }
}

@Injectable()
class Profile {
  @Tool(described)
  @Throttle({ default: { limit: 1, ttl: 600_000 } })
  byProvider(@Req() request, @InjectContext('userId') userId: string) {
    return `provider of ${request.user} and ${userId}`;
  }
}

@Injectable({ scope: Scope.REQUEST })
class NoGuests {
  constructor(@Inject(REQUEST) private readonly request) {}

  canActivate() {
    return userOf(this.request) !== 'guest';
  }
}

const context = ({ user }) => ({ userId: user });
const parts = { controllers: [Me], providers: [Profile], listens: true };
const served = (endpoint) => ({
  threads: new InMemoryThreads(),
  scope: ({ userId }) => [userId],
  chat: { context, ...endpoint },
  mcp: { context, ...endpoint },
});

const post = (url, user, body) =>
  fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(user && as(user).headers) },
    body: JSON.stringify(body),
  });

const message = (id, text) => ({ id, role: 'user', parts: [{ type: 'text', text }] });
let sent = 0;

/** Has the model call a tool, and gives its answer. */
async function chat(url, user, name, history = []) {
  const messages = [...history, message(`m${++sent}`, JSON.stringify({ name }))];
  const stream = await (await post(url, user, { id: 't1', trigger: 'submit-message', messages })).text();
  const chunks = [...stream.matchAll(/^data: (\{.*)/gm)].map(([, json]) => JSON.parse(json));
  return chunks.map((chunk) => (chunk.type === 'text-delta' ? chunk.delta : '')).join('') || stream;
}

async function connect(t, url, user) {
  const client = new Client({ name: 'test', version: '1' });
  t.after(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: as(user).headers } }));
  return { client, call: async (name) => (await client.callTool({ name, arguments: {} })).content[0].text };
}

describe('the endpoints', () => {
  test('act as the user who calls, under the global prefix and with no version', async (t) => {
    const setUp = (app) =>
      app.setGlobalPrefix('api').enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
    const { url } = await start({ ...parts, setUp, options: served({ guards: [LoginGuard] }) });
    for (const user of ['u1', 'u2']) {
      assert.equal(await chat(`${url}/api/chat`, user, 'by_route'), `Got route of ${user}`);
      assert.equal(await chat(`${url}/api/chat`, user, 'by_provider'), `Got provider of ${user} and ${user}`);
      const { call } = await connect(t, `${url}/api/mcp`, user);
      assert.equal(await call('by_route'), `route of ${user}`);
      assert.equal(await call('by_provider'), `provider of ${user} and ${user}`);
    }
    const statusOf = async (path, user) =>
      (await fetch(`${url}/api/chat${path}`, { headers: as(user).headers })).status;
    assert.deepEqual([await statusOf('/t1', 'u1'), await statusOf('/t1/stream', 'u1')], [200, 204]);
    assert.deepEqual([await statusOf('/t1', 'expired'), await statusOf('/t1/stream', 'expired')], [401, 401]);
  });

  const GUARDED = {
    'their own guards, request-scoped ones too': () => ({ options: served({ guards: [LoginGuard, NoGuests] }) }),
    'global guards, request-scoped ones too': () => ({
      options: served({}),
      providers: [
        { provide: APP_GUARD, useClass: LoginGuard },
        { provide: APP_GUARD, useClass: NoGuests, scope: Scope.REQUEST },
      ],
    }),
    'guards that a factory gives': () => ({
      options: null,
      imports: [
        ToolwrightModule.forRootAsync({
          model: obedientModel(),
          toolkits: [Me],
          useFactory: async () => served({ guards: [LoginGuard, NoGuests] }),
        }),
      ],
    }),
  };
  for (const [guards, setting] of Object.entries(GUARDED)) {
    test(`are behind ${guards}`, async () => {
      const { url } = await start({ ...parts, ...setting() });
      for (const path of ['chat', 'mcp']) {
        assert.equal((await post(`${url}/${path}`, undefined, {})).status, 401);
        assert.equal((await post(`${url}/${path}`, 'guest', {})).status, 403);
      }
      assert.equal(await chat(`${url}/chat`, 'u1', 'by_route'), 'Got route of u1');
    });
  }

  test('refuse a request for which context gives nothing', async () => {
    const { url } = await start({ ...parts, options: served({ context: () => undefined }) });
    for (const path of ['chat', 'mcp']) assert.equal((await post(`${url}/${path}`, 'u1', {})).status, 401);
  });

  test('let a throttler set its headers while the answer is streaming', async () => {
    const { url } = await start({
      ...parts,
      imports: [ThrottlerModule.forRoot([{ limit: 100, ttl: 600_000 }])],
      providers: [Profile, { provide: APP_GUARD, useClass: ThrottlerGuard }],
      options: served({ guards: [LoginGuard] }),
    });
    assert.equal(await chat(`${url}/chat`, 'u1', 'by_provider'), 'Got provider of u1 and u1');
    assert.match(await chat(`${url}/chat`, 'u1', 'by_provider'), /"statusCode":429/);
  });

  test("chat takes a conversation past the application's body limit, and other routes do not", async () => {
    const { url } = await start({ ...parts, options: served({ guards: [LoginGuard] }), controllers: [Me, Upload] });
    const history = [message('old', 'x'.repeat(2 ** 20 + 1))];
    assert.equal(await chat(`${url}/chat`, 'u1', 'by_route', history), 'Got route of u1');
    // Fastify may hang up before the client has sent it all.
    assert.equal((await post(`${url}/upload`, 'u1', history).catch(() => ({ status: 413 }))).status, 413);
  });

  test('chat shows middleware and guards a body of any size, however it is sent', async () => {
    const seen = [];
    @Module({})
    class Audit {
      configure(consumer) {
        consumer.apply((request, _, next) => (seen.push(request.body?.id), next())).forRoutes('chat');
      }
    }
    const notClosed = { canActivate: (context) => requestOf(context).body?.id !== 'closed' };
    const options = served({ guards: [LoginGuard, notClosed] });
    const { url } = await start({
      ...parts,
      imports: [Audit],
      options: { ...options, chat: { ...options.chat, maxBodyBytes: 400_000 } },
    });
    const bodyOf = (size) => ({ id: 'closed', messages: [message('m', 'x'.repeat(size))] });
    const chunked = await fetch(`${url}/chat`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...as('u1').headers },
      body: new Blob([JSON.stringify(bodyOf(1))]).stream(),
      duplex: 'half',
    } as RequestInit);
    assert.equal(chunked.status, 403);
    for (const size of [1, 200_000]) assert.equal((await post(`${url}/chat`, 'u1', bodyOf(size))).status, 403);
    // Fastify gives no middleware a body.
    if (platform === 'express') assert.deepEqual(seen, ['closed', 'closed', 'closed']);
    assert.equal((await post(`${url}/chat`, 'u1', bodyOf(400_000)).catch(() => ({ status: 413 }))).status, 413);
  });

  test('mcp serves its own toolkits at its own path, needs no model, and shows its OAuth metadata to all', async (t) => {
    const oauth = { resource: 'https://shop.example/tools', authorizationServers: ['https://login.example'] };
    const mcp = { path: '/tools', guards: [LoginGuard], toolkits: [Me], oauth };
    const { url } = await start({ ...parts, options: { model: undefined, mcp } });
    const { client } = await connect(t, `${url}/tools`, 'u1');
    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]),
      [['by_route', true]],
    );
    const metadata = await (await fetch(`${url}/.well-known/oauth-protected-resource/tools`)).json();
    assert.equal(metadata.resource, oauth.resource);
    assert.equal((await post(`${url}/chat`, 'u1', {})).status, 404);
  });

  test("mcp takes the locks that the agent's database holds across processes", async (t) => {
    const taken = [];
    const held = { lost: new AbortController().signal, confirm: async () => {}, release: async () => {} };
    const threads = Object.assign(new InMemoryThreads(), {
      locks: { acquire: async (key) => (taken.push(key), held) },
    });
    @Injectable()
    class Stock {
      @Tool({ ...described, lock: () => 'stock' })
      count() {}
    }
    const { url } = await start({
      providers: [Stock],
      options: { threads, mcp: { toolkits: [Stock] } },
      listens: true,
    });
    await (await connect(t, `${url}/mcp`, 'u1')).call('count');
    assert.deepEqual(taken, ['stock']);
  });

  test('mcp lets a call under way finish before the application shuts down', async (t) => {
    const [entered, released, order] = [gate(), gate(), []];
    @Injectable()
    class Slow {
      @Tool(described)
      async slow() {
        entered.open();
        await released.opened;
        order.push('call');
      }

      onModuleDestroy() {
        order.push('closed');
      }
    }
    const { app, agent, url } = await start({ providers: [Slow], options: { mcp: {} }, listens: true });
    const { call } = await connect(t, `${url}/mcp`, 'u1');
    call('slow').catch(() => {});
    await entered.opened;
    agent.drain = async () => void setTimeout(released.open, 20);
    await app.close();
    assert.deepEqual(order, ['call', 'closed']);
  });
});

@Controller('upload')
class Upload {
  @Post()
  upload() {}
}
