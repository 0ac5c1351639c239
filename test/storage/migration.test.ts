import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAgent, createTool } from 'toolwright';
import type { Storage } from 'toolwright/sqlite';
import { scriptedModel } from 'toolwright/testing';
import { describeWithPostgres } from '../support/postgres';
import { afterTest, onEachDatabase, opener, postgresDatabase } from './support/back-ends';
import type { TestDatabase } from './support/back-ends';
import { forkOptions } from './support/bundle.cjs';
import { programOf } from './support/workers';

const fixture = (name: string) => readFileSync(join(__dirname, 'fixtures', name), 'utf8');
const stored: Record<string, object> = JSON.parse(fixture('0.1.0.json'));
const context = { tenant: 'acme' };

async function released(create: () => Promise<TestDatabase>) {
  const database = await create();
  await database.sql(fixture(`0.1.0.${database.kind.toLowerCase()}.sql`));
  return database;
}

function agentOn({ threads }: Storage, ran: unknown[] = []) {
  const toolkits = ['charge', 'refund', 'stock'].map((name) =>
    createTool({
      name,
      description: name,
      schema: { type: 'object', additionalProperties: true },
      approval: name === 'refund',
      run: (args) => ran.push([name, args]),
    }),
  );
  const state = { cart: { default: () => [], reducer: (cart, item) => [...cart, item] } };
  const scope = ({ tenant }: typeof context) => [tenant];
  return createAgent({ model: scriptedModel(() => 'Done.'), toolkits, threads, state, scope });
}

async function expectWhole(storage: Storage) {
  const { threads } = agentOn(storage);
  for (const [id, thread] of Object.entries(stored)) expect(await threads.read(id, { context })).toMatchObject(thread);
  expect((await threads.list({ context })).map(({ id, title }) => [id, title])).toEqual([
    ['crashed', 'buy'],
    ['failed', 'Try it.'],
    ['approval', 'refund'],
    ['images', 'Draw this.'],
    ['state', `Tea ~ and "milk"\0 ${'😀'.repeat(31)}`],
  ]);
  const { store } = storage;
  expect(await store.search(['acme'], { query: 'tea' })).toMatchObject([
    { value: { text: 'Likes green tea', stars: 5 } },
  ]);
  expect(await store.search([], { query: 'tea' })).toHaveLength(2);
  expect(await store.listNamespaces()).toEqual([['acme'], ['acme', 'notes'], ['other']]);
}

onEachDatabase('A database of 0.1.0', (create) => {
  it('opens whole in several connections at once, and each of its threads goes on', async () => {
    const database = await released(create);
    const [storage] = await Promise.all([1, 2, 3].map(() => database.open()));
    await expectWhole(storage);

    const ran: unknown[] = [];
    const agent = agentOn(storage, ran);
    await agent.resume('approval', { context, decisions: { refund: { approve: true } } });
    expect((await agent.resume('crashed', { context })).messages[4]).toMatchObject({ outcome: 'unknown' });
    expect(ran).toEqual([['refund', { amount: 10 }]]);
    for (const threadId of Object.keys(stored)) await agent.invoke('More ~k~~.', { threadId, context });
    const { messages, state } = (await agentOn(await database.open()).threads.read('state', { context }))!;
    expect(messages.slice(-3).map(({ content }) => content)).toEqual(['Added too.', 'More ~k~~.', 'Done.']);
    expect(state).toEqual({ cart: ['tea', 'milk', 'jam'], topic: 'shopping' });
  });

  it('is left as it was by a kill at any statement of its upgrade', async () => {
    const database = await released(create);
    const program = programOf('dying-opener.ts');
    const snapshot = () =>
      Promise.all(['format', 'threads'].map((name) => database.sql(`SELECT * FROM toolwright_${name} ORDER BY 1`)));
    const before = await snapshot();
    let kills = 0;
    for (; (await once(fork(program, [database.location, String(kills + 1)], forkOptions), 'exit'))[1]; kills++) {
      const after = await snapshot();
      // The last kill on PostgreSQL comes with the COMMIT on its way.
      if (after.some(([row]) => row.version === 2 || 'title' in row)) break;
      expect(after).toEqual(before);
    }
    expect(kills).toBeGreaterThanOrEqual(4);
    await expectWhole(await database.open());
  });

  it('stops a process of 0.1.0 that is still running, whatever it does with a thread', async () => {
    const database = await released(create);
    await database.open();
    const take = `INSERT INTO toolwright_threads (path, scope, id, token, lease_until)
      VALUES ('acme$#state', '[]', '""', 'a', 1) ON CONFLICT (path) DO UPDATE SET token = 'a'`;
    await expect(database.sql(take)).rejects.toThrow('The database has a newer format. Upgrade toolwright.');
    for (const sql of [
      "UPDATE toolwright_threads SET length = length + 1 WHERE token = 'a'",
      'SELECT body FROM toolwright_records',
      'SELECT id FROM toolwright_threads WHERE length > 0',
      'DELETE FROM toolwright_threads RETURNING length',
    ]) {
      await expect(database.sql(sql)).rejects.toThrow(/column/);
    }
  });
});

describeWithPostgres('A role that does not own the tables of 0.1.0', () => {
  it('is told what to run, and then needs no new grant', async () => {
    const database = await released(postgresDatabase);
    const role = `role_${randomUUID().replaceAll('-', '')}`;
    const [{ schema }] = await database.sql('SELECT current_schema() AS schema');
    await database.sql(`CREATE ROLE ${role}; GRANT USAGE ON SCHEMA ${schema} TO ${role};
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${schema} TO ${role}`);
    afterTest(() => database.sql(`DROP OWNED BY ${role}; DROP ROLE ${role}`));
    const url = new URL(database.location);
    url.searchParams.set('options', `${url.searchParams.get('options')} -crole=${role}`);

    await expect(opener(url.href)()).rejects.toThrow(
      `Run this once with the URL of their owner: await (await openPostgres(url, { schema: "${schema}" })).close()`,
    );
    await (await database.open()).close();
    const storage = await opener(url.href)();
    await expectWhole(storage);
    await (await storage.store.locks!.acquire('key', new AbortController().signal)).release();
    expect((await agentOn(storage).invoke('Hello.', { threadId: 'new', context })).output).toBe('Done.');
  });
});
