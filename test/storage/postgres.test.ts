import { inspect } from 'node:util';
import { Pool } from 'pg';
import { openPostgres } from 'toolwright/postgres';
import { StorageError, UsageError } from 'toolwright';
import { describeWithPostgres } from '../support/postgres';
import { afterTest, opener, postgresDatabase } from './support/back-ends';
import { startRelay } from './support/relay';
import { until } from './support/waiting';

const thread = { scope: [], id: 'chat' };

async function behindRelay(options?: object) {
  const database = await postgresDatabase();
  const relay = await startRelay(database.location);
  return { database, relay, ...(await opener(relay.url)(options)) };
}

it('openPostgres refuses what is neither a URL nor a pool', async () => {
  for (const wrong of [undefined, null, '', 'password=secret', {}]) {
    await expect(openPostgres(wrong as any)).rejects.toThrow(UsageError);
  }
});

describeWithPostgres('PostgreSQL', () => {
  it("pins no connection of a user's pool, and leaves the pool as it was", async () => {
    const pool = new Pool({ connectionString: (await postgresDatabase()).location, max: 1 });
    afterTest(() => pool.end());
    const { threads, close } = await openPostgres(pool);
    const leases = await Promise.all([...'abc'].map((id) => threads.acquire({ scope: [], id })));
    await Promise.all(leases.map((lease) => lease.append([{ key: 'a' }], 'running')));
    await close({ timeoutMs: 0 });
    expect((await pool.query('SELECT lease_token AS token FROM toolwright_threads')).rows).toEqual(
      Array(3).fill({ token: null }),
    );
    expect(pool.listenerCount('error')).toBe(0);
  });

  it('keeps the password out of its errors', async () => {
    const { relay } = await behindRelay();
    const url = Object.assign(new URL(relay.url), { password: 'hunter2', pathname: 'no_such_database' }).href;
    const errors = [await openPostgres(url).catch((error) => error)];
    relay.stop();
    for (const wrong of [url, url.replace('hunter2', 'hunter2#/')]) {
      errors.push(await openPostgres(wrong).catch((error) => error));
    }
    for (const error of errors) {
      expect(error).toBeInstanceOf(StorageError);
      expect(inspect(error, { depth: null, showHidden: true })).not.toContain('hunter2');
    }
  });

  it('carries on, lease and all, after the server ends its connections and is away for a moment', async () => {
    const { database, relay, threads } = await behindRelay();
    const lease = await threads.acquire(thread);
    await database.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()`);
    expect(await lease.append([{ key: 'a' }], 'running')).toBe(1);
    relay.stop();
    const connect = jest.spyOn(Pool.prototype, 'connect');
    afterTest(() => connect.mockRestore());
    const appending = lease.append([{ key: 'b' }], 'running');
    await until(() => connect.mock.calls.length > 2);
    await relay.start();
    expect(await appending).toBe(2);
  });

  it('fails, rather than report a taken key, when the answer to an append was lost', async () => {
    const { relay, threads } = await behindRelay({ leaseMs: 600_000 });
    const lease = await threads.acquire(thread);
    relay.cutAnswerTo('toolwright_records');
    await expect(lease.append([{ key: 'a' }], 'running')).rejects.toThrow('PostgreSQL failed');
    expect(await threads.read(thread)).toEqual([{ key: 'a' }]);
  });

  it('gives up on a server that is silent, and recovers when it speaks again', async () => {
    const { relay, store } = await behindRelay({ timeoutMs: 1500 });
    relay.withholdAnswers(true);
    const calls = Array.from({ length: 15 }, () => store.get([], 'key').catch((error) => error));
    for (const error of await Promise.all(calls)) expect(error).toBeInstanceOf(StorageError);
    relay.withholdAnswers(false);
    await until(async () => (await store.get([], 'key').catch((error) => error)) === null);
  });

  it('works where transactions are serializable by default', async () => {
    const url = new URL((await postgresDatabase()).location);
    url.searchParams.set('options', `${url.searchParams.get('options')} -cdefault_transaction_isolation=serializable`);
    const { threads } = await opener(url.href)();
    const keys = [...'abcdefgh'];
    await Promise.all(
      keys.map(async (key) => (await threads.acquire(thread, { owner: 'run' })).append([{ key }], 'running')),
    );
    expect(await threads.read(thread)).toHaveLength(keys.length);
  });
});
