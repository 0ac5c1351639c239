// node storage.mjs [turns] [pages] [sizes]   A stored turn beside LangGraph's checkpointers, a page among few and many
// rows, and the size of a thread. Writes results/storage-*.json. It starts a PostgreSQL of its own on loopback.
import assert from 'node:assert/strict';
import Libsql from 'libsql';
import pg from 'pg';
import { createAgent, createTool } from 'toolwright';
import { openPostgres } from 'toolwright/postgres';
import { openSqlite } from 'toolwright/sqlite';
import { load } from './contestants.mjs';
import { withDatabases } from './databases.mjs';
import { scriptedModel } from './model.mjs';
import { call, makeTools, median, output, range, save, timed } from './workloads.mjs';

const isPostgres = (location) => location.startsWith('postgres');
let serial = 0;

/** An empty database, with a way to run SQL in it. */
async function fresh(server) {
  const name = `bench_${++serial}`;
  const location = isPostgres(server) ? `${server}?options=-csearch_path%3D${name}` : `${server}.${name}`;
  async function sql(text) {
    if (!isPostgres(server)) return new Libsql(location).prepare(text).all();
    const client = new pg.Client(location);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  if (isPostgres(server)) await sql(`CREATE SCHEMA ${name}`);
  return { location, sql, open: () => (isPostgres(server) ? openPostgres : openSqlite)(location) };
}

async function checkpointerAt(location) {
  if (!isPostgres(location))
    return (await import('@langchain/langgraph-checkpoint-sqlite')).SqliteSaver.fromConnString(location);
  const saver = (await import('@langchain/langgraph-checkpoint-postgres')).PostgresSaver.fromConnString(location);
  await saver.setup();
  return saver;
}

async function turns(server) {
  const rows = [];
  for (const [calls, earlier] of [
    [1, 0],
    [10, 0],
    [1, 30],
  ]) {
    const storage = await (await fresh(server)).open();
    const checkpointer = await checkpointerAt((await fresh(server)).location);
    const jobs = [];
    for (const [id, threads] of [
      ['toolwright', storage.threads],
      ['langchain', checkpointer],
    ]) {
      // New replies each time, since LangGraph replaces a message whose id it has seen.
      const model = scriptedModel((step) => (step < calls ? { calls: [call(++serial)] } : { text: 'done' }));
      const agent = (await load(id))(model, { tools: await makeTools(1, async () => output), maxSteps: 100, threads });
      const turn = async (threadId = crypto.randomUUID()) => {
        model.count = 0;
        assert.equal(await agent.run({ prompt: 'go', threadId }), 'done');
      };
      for (let count = 0; count < earlier; count++) await turn('long');
      jobs.push(() => turn(earlier ? 'long' : undefined));
    }
    // The same number of turns for each, since a turn on the long thread makes it longer.
    const [ours, theirs] = await timed(jobs, { runs: earlier ? 2 : 20 / calls });
    rows.push({ calls, earlier, ours, theirs });
    await storage.close();
    await checkpointer.end?.();
  }
  return rows;
}

const TEXT = 'the customer likes green tea';
const PAGES = {
  '`threads.list`': ({ threads }) => threads.list({ limit: 20 }),
  '`threads.list`, by scope': ({ threads }) => threads.list({ scope: ['big'], limit: 20 }),
  '`threads.list`, by scope and a rare status': ({ threads }) =>
    threads.list({ scope: ['big'], status: 'approval', limit: 20 }),
  '`listNamespaces`': ({ store }) => store.listNamespaces({ limit: 5 }),
  'A search by words in a tenant of 10 items': ({ store }) => store.search(['small'], { query: 'customer green tea' }),
};

/** Copies a thread and an item that the library wrote, which is much quicker than writing each. */
async function filled(server, rows) {
  const { sql, open } = await fresh(server);
  const storage = await open();
  const putSmall = (keys) => Promise.all([...keys].map((key) => storage.store.put(['small'], key, { text: TEXT })));
  await putSmall('abcde');
  await storage.store.put(['big'], 'k', { text: TEXT });
  const lease = await storage.threads.acquire({ scope: ['big'], id: 't' });
  await lease.append([{ key: 'a' }], 'finished', TEXT);
  await lease.release();
  const numbers = `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${rows})`;
  const item = 'namespace, created_at, updated_at, fields, terms, value';
  const thread = 'scope, record_count, created_at, lease_until, title';
  await sql(`${numbers} INSERT INTO toolwright_items (path, key, ${item})
    SELECT path || n, '"k' || n || '"', ${item} FROM toolwright_items, numbers WHERE path = 'big$#k'`);
  await sql(`${numbers} INSERT INTO toolwright_threads (path, id, status, updated_at, ${thread})
    SELECT path || n, '"t' || n || '"', CASE WHEN n <= 20 THEN 'approval' ELSE status END, updated_at + n, ${thread}
    FROM toolwright_threads, numbers`);
  await putSmall('vwxyz');
  // A server does this by itself within a minute.
  if (isPostgres(server)) await sql('VACUUM ANALYZE toolwright_items, toolwright_threads');
  return storage;
}

/** Wall time, since PostgreSQL does this work in another process. */
async function pages(server) {
  const storages = [await filled(server, 10_000), await filled(server, 100_000)];
  const rows = [];
  for (const [page, read] of Object.entries(PAGES)) {
    const times = [[], []];
    for (let round = 0; round < 201; round++) {
      for (const [index, storage] of storages.entries()) {
        const start = performance.now();
        assert((await read(storage)).length > 0);
        times[index].push(performance.now() - start);
      }
    }
    rows.push({ page, few: median(times[0]), many: median(times[1]) });
  }
  await Promise.all(storages.map(({ close }) => close()));
  return rows;
}

async function sizes(server) {
  const rows = [];
  for (const length of [500, 5000]) {
    const { sql, open } = await fresh(server);
    const { threads, close } = await open();
    const query = isPostgres(server)
      ? "SELECT pg_total_relation_size('toolwright_threads') + pg_total_relation_size('toolwright_records') AS bytes"
      : `SELECT sum(pgsize) AS bytes FROM dbstat JOIN sqlite_schema USING (name)
         WHERE tbl_name IN ('toolwright_threads', 'toolwright_records')`;
    const bytes = async () => Number((await sql(query))[0].bytes);
    const replies = range(length, (value) => ({
      message: { role: 'assistant', content: '', toolCalls: [{ id: `call_${value}`, name: 'next', args: { value } }] },
      finish: 'tool_calls',
      usage: { inputTokens: 40 * value, outputTokens: 20 },
    })).values();
    const generate = async () =>
      replies.next().value ?? { message: { role: 'assistant', content: 'Done.' }, finish: 'stop' };
    const schema = { type: 'object', properties: { value: { type: 'number' } } };
    const toolkits = [createTool({ name: 'next', description: 'Add one.', schema, run: ({ value }) => value + 1 })];
    const empty = await bytes();
    const agent = createAgent({ model: { generate }, toolkits, threads, maxSteps: length + 1 });
    const { messages } = await agent.invoke('Count.', { threadId: 'chat' });
    rows.push({ length, bytes: (await bytes()) - empty, transcript: Buffer.byteLength(JSON.stringify(messages)) });
    await close();
  }
  return rows;
}

await withDatabases(async (locations) => {
  for (const part of [turns, pages, sizes]) {
    if (process.argv.length > 2 && !process.argv.includes(part.name)) continue;
    const rows = [];
    for (const [name, server] of Object.entries(locations))
      rows.push(...(await part(server)).map((row) => ({ name, ...row })));
    console.log(rows);
    save(`storage-${part.name}`, rows);
  }
});
