import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { dataPath, describeWithData } from '../support/data';
import { describeWithPostgres, queryPostgres } from '../support/postgres';
import { chatCall, chatChunk, events, startProvider } from '../support/provider-server';
import { INSTALLED, installIn, run } from './install';

// brocoders/nestjs-boilerplate, as it is but for the two edits below. Only the model is a stand-in.

jest.setTimeout(1_200_000);

const project = path.join(INSTALLED, 'brocoders');

function edit(file, change) {
  writeFileSync(path.join(project, file), change(readFileSync(path.join(project, file), 'utf8')));
}

const addTools = (source) =>
  `import { Tool } from 'toolwright';\n` +
  source.replace(
    /^ {2}@(Post|Get|Patch|Delete)\(/gm,
    (route, verb) => `  @Tool({ description: '${verb} users.' })\n${route}`,
  );

const addModule = (baseURL) => (source) => `
import { AuthGuard } from '@nestjs/passport';
import { initChatModel, InMemoryThreads } from 'toolwright';
import { ToolwrightModule } from 'toolwright/nestjs';
${source.replace(
  '    HomeModule,\n',
  `$&    ToolwrightModule.forRoot<{ userId: string }>({
      model: initChatModel('compatible:stand-in', { baseURL: '${baseURL}', apiKey: 'unused' }),
      toolkits: 'all',
      threads: new InMemoryThreads(),
      scope: ({ userId }) => [userId],
      chat: { guards: [AuthGuard('jwt')], context: ({ user }) => ({ userId: String(user.id) }) },
      mcp: { guards: [AuthGuard('jwt')], context: ({ user }) => ({ userId: String(user.id) }) },
    }),\n`,
)}`;

/** The application would listen on every interface. This gives it a free port on loopback, and says which. */
const ON_LOOPBACK = `
const { Server } = require('node:http');
const { listen } = Server.prototype;
Server.prototype.listen = function (...args) {
  return listen.call(this, 0, '127.0.0.1', args.at(-1)).once('listening', () => process.send(this.address().port));
};
require('./dist/main');`;

describeWithData('the brocoders application', () =>
  describeWithPostgres('on PostgreSQL', () => {
    const database = `test_${randomUUID().replaceAll('-', '')}`;
    const databaseUrl = new URL(`/${database}`, process.env.TOOLWRIGHT_POSTGRES_URL).href;
    const tokens = {};
    let provider, server, api;

    async function rest(token, method, route, body?) {
      const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
      const response = await fetch(`${api}/${route}`, { method, headers, body: JSON.stringify(body) });
      return { status: response.status, text: await response.text() };
    }

    beforeAll(async () => {
      provider = await startProvider();
      mkdirSync(INSTALLED, { recursive: true });
      await run(INSTALLED, 'tar', ['xzf', dataPath('nest-apps/brocoders.tar.gz')]);
      await installIn(project, ['@modelcontextprotocol/server', '@modelcontextprotocol/node']);
      edit('src/users/users.controller.ts', addTools);
      edit('src/app.module.ts', addModule(provider.baseURL));
      await run(project, 'npm', ['run', 'build']);

      await queryPostgres(process.env.TOOLWRIGHT_POSTGRES_URL, `CREATE DATABASE ${database}`);
      const settings = readFileSync(path.join(project, 'env-example-relational'), 'utf8')
        .replace(/^DATABASE_URL=.*/m, `DATABASE_URL=${databaseUrl}`)
        .replace(/^((?:DATABASE|MAIL)_HOST)=.*/gm, '$1=127.0.0.1');
      writeFileSync(path.join(project, '.env'), settings);
      const node = (...args) => run(project, 'node', ['-r', 'dotenv/config', ...args]);
      await node('node_modules/typeorm/cli.js', '--dataSource=dist/database/data-source.js', 'migration:run');
      await node('dist/database/seeds/relational/run-seed.js');

      server = spawn('node', ['-e', ON_LOOPBACK], { cwd: project, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
      const [port] = await Promise.race([once(server, 'message'), once(server, 'exit')]);
      api = `http://127.0.0.1:${port}/api`;
      for (const [role, email] of Object.entries({ admin: 'admin@example.com', user: 'john.doe@example.com' })) {
        const { text } = await rest(undefined, 'POST', 'v1/auth/email/login', { email, password: 'secret' });
        tokens[role] = JSON.parse(text).token;
      }
    });

    afterAll(async () => {
      if (server?.exitCode === null) await Promise.all([once(server, 'exit'), server.kill()]);
      await provider?.close();
      await queryPostgres(process.env.TOOLWRIGHT_POSTGRES_URL, `DROP DATABASE IF EXISTS ${database} WITH (FORCE)`);
    });

    /** Each makes one call as a user, and gives the text that the model, or the client, reads. */
    const WAYS = {
      async 'the agent'(token, name, args) {
        const call = { index: 0, ...chatCall('c1', name, args) };
        provider.answer(
          events([chatChunk({ tool_calls: [call] }, 'tool_calls'), '[DONE]']),
          events([chatChunk({ content: 'That is done.' }, 'stop'), '[DONE]']),
        );
        const messages = [{ id: 'm1', role: 'user', parts: [{ type: 'text', text: 'Please.' }] }];
        const { text } = await rest(token, 'POST', 'chat', { id: randomUUID(), trigger: 'submit-message', messages });
        expect(text).toContain('That is done.');
        return provider.requests.at(-1).body.messages.at(-1).content;
      },

      async MCP(token, name, args) {
        const client = new Client({ name: 'test', version: '1' });
        const requestInit = { headers: { authorization: `Bearer ${token}` } };
        await client.connect(new StreamableHTTPClientTransport(new URL(`${api}/mcp`), { requestInit }));
        const { content } = await client.callTool({ name, arguments: args }).finally(() => client.close());
        return content.map((block: any) => block.text).join('\n');
      },
    };

    describe.each(Object.entries(WAYS))('through %s', (_, call) => {
      const newUser = () => ({
        email: `${randomUUID()}@example.com`,
        password: 'secret',
        firstName: 'A',
        lastName: 'B',
      });
      const rowOf = async (id) => (await queryPostgres(databaseUrl, `SELECT * FROM "user" WHERE id = ${id}`))[0];
      const asAdmin = (name, args) => call(tokens.admin, name, args);

      test('an admin creates, lists, updates with a null, and deletes', async () => {
        const user = newUser();
        const created = JSON.parse(await asAdmin('create', { ...user, role: { id: 2 } }));
        const { id } = created;
        expect(created).toMatchObject({ email: user.email, role: { id: 2 } });
        expect(created).not.toHaveProperty('password');

        const query = { filters: { roles: [{ id: 2 }] }, sort: [{ orderBy: 'id', order: 'DESC' }], limit: 50 };
        const listed = await asAdmin('find_all', query);
        const search = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, JSON.stringify(value)]));
        expect(listed).toBe((await rest(tokens.admin, 'GET', `v1/users?${search}`)).text);
        expect(JSON.parse(listed).data[0].id).toBe(id);
        expect(listed).not.toContain('admin@example.com');

        await asAdmin('update', { id, lastName: null });
        expect(await rowOf(id)).toMatchObject({ email: user.email, firstName: 'A', lastName: null, deletedAt: null });
        await asAdmin('remove', { id });
        expect((await rowOf(id)).deletedAt).not.toBeNull();
      });

      test('a plain user is refused exactly as over REST', async () => {
        const before = await queryPostgres(databaseUrl, 'SELECT * FROM "user" ORDER BY id');
        const refusal = await rest(tokens.user, 'DELETE', 'v1/users/1');
        expect(refusal.status).toBe(403);
        const calls = {
          find_all: {},
          find_one: { id: 1 },
          create: newUser(),
          update: { id: 2, role: { id: 1 } },
          remove: { id: 1 },
        };
        for (const [name, args] of Object.entries(calls))
          expect(await call(tokens.user, name, args)).toBe(refusal.text);
        expect(await queryPostgres(databaseUrl, 'SELECT * FROM "user" ORDER BY id')).toEqual(before);
      });

      test.each(['admin@example.com', 'no address'])("the application's own 422 body answers %j", async (email) => {
        const { status, text } = await rest(tokens.admin, 'POST', 'v1/users', { ...newUser(), email });
        expect(status).toBe(422);
        expect(await asAdmin('create', { ...newUser(), email })).toBe(text);
      });
    });

    test('without a login, both endpoints answer 401', async () => {
      for (const route of ['chat', 'mcp']) expect((await rest(undefined, 'POST', route, {})).status).toBe(401);
    });

    test('the command takes its module, with all that main.ts sets', async () => {
      const caller = ['--header', `Authorization: Bearer ${tokens.admin}`, '--context', '{"userId":"1"}'];
      const command = ['node_modules/.bin/toolwright', 'call', 'src/app.module.ts', 'find_one', '{"id":1}', ...caller];
      expect((await run(project, 'node', command)).trim()).toBe((await rest(tokens.admin, 'GET', 'v1/users/1')).text);
    });
  }),
);
