import { randomUUID } from 'node:crypto';
import { openPostgres } from 'toolwright/postgres';
import { describeWithPgBouncer, describeWithPostgres, queryPostgres } from '../support/postgres';
import { afterTest } from './support/back-ends';
import { outline, PURCHASE, shopAgent } from './support/shop';

const serverUrl = process.env.TOOLWRIGHT_POSTGRES_URL!;
const newName = () => `test_${randomUUID().replaceAll('-', '')}`;

async function open(url: string, schema?: string) {
  const storage = await openPostgres(url, { schema });
  afterTest(storage.close);
  return storage;
}

describeWithPostgres('The schema of the tables', () => {
  it('stays when the search path changes, and is never taken for a reason to start again', async () => {
    const name = newName();
    await queryPostgres(serverUrl, `CREATE DATABASE ${name}`);
    afterTest(() => queryPostgres(serverUrl, `DROP DATABASE ${name} WITH (FORCE)`));
    const url = Object.assign(new URL(serverUrl), { pathname: name }).href;
    const { store } = await open(url);
    await store.put([], 'key', 1);
    await queryPostgres(url, 'CREATE SCHEMA AUTHORIZATION CURRENT_USER');

    await expect(open(url)).rejects.toThrow('Give openPostgres { schema: "public" } to use them');
    expect(await queryPostgres(url, "SELECT 1 FROM pg_tables WHERE tablename = 'toolwright_format'")).toHaveLength(1);
    expect(await store.get([], 'key')).not.toBeNull();
    expect(await (await open(url, 'public')).store.get([], 'key')).not.toBeNull();
    expect(await (await open(url, 'A "b" $now $& toolwright_c')).store.get([], 'key')).toBeNull();
    await expect(open(url, 'x'.repeat(64))).rejects.toThrow('schema must be a name of 1 to 63 bytes');
  });
});

describeWithPgBouncer('Through PgBouncer, which hands out a connection for each transaction', (url) => {
  it('two applications create their schemas at once, and keep their threads apart', async () => {
    const schemas = [newName(), newName()];
    afterTest(() => queryPostgres(url, `DROP SCHEMA IF EXISTS ${schemas.join()} CASCADE`));
    const [one, other, again] = await Promise.all([...schemas, schemas[0]].map((schema) => open(url, schema)));
    const results = await Promise.all([...'abcdefgh'].map((threadId) => shopAgent(one).invoke('buy', { threadId })));
    await shopAgent(other).invoke('refund', { threadId: 'a' });
    await one.store.put(['notes'], 'key', 'green tea');

    expect(results.map(({ messages }) => outline(messages))).toEqual(Array(8).fill(PURCHASE));
    expect(await again.threads.list({ status: 'finished' })).toHaveLength(8);
    expect(await other.threads.list()).toMatchObject([{ id: 'a', status: 'approval' }]);
    const found = await Promise.all([again, other].map(({ store }) => store.search([], { query: 'tea' })));
    expect(found).toMatchObject([[{ key: 'key' }], []]);
  });
});
