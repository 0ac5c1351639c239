import { StorageError } from 'toolwright';
import { describeWithPostgres } from '../support/postgres';
import { afterTest, onEachDatabase, opener, postgresDatabase } from './support/back-ends';
import { startRelay } from './support/relay';
import { outline, PURCHASE, shopAgent } from './support/shop';
import { until } from './support/waiting';

function onFailedWrite(threads, listener: () => void) {
  const acquire = threads.acquire.bind(threads);
  threads.acquire = async (...args) => {
    const lease = await acquire(...args);
    const append = lease.append.bind(lease);
    lease.append = (...batch) => append(...batch).catch((error) => (listener(), Promise.reject(error)));
    return lease;
  };
}

onEachDatabase('When writes fail in mid-run', (create) => {
  it.each([
    ['in model call 1', 'Charged b.', 0],
    ['before charge b', 'Charged b.', 0],
    ['in charge b', 'unknown', 1],
  ])('from "%s" on, the run rejects, starts no further method, and can be resumed', async (at, result, charges) => {
    const database = await create();
    const storage = await database.open();
    // The outage outlasts the 5 minutes for which a result is kept.
    const { now } = Date;
    const clock = jest.spyOn(Date, 'now');
    afterTest(() => clock.mockRestore());
    if (charges > 0) onFailedWrite(storage.threads, () => clock.mockImplementation(() => now() + 300_000));
    let charged = 0;
    let hasFailed = false;
    const agent = shopAgent(storage, async (point) => {
      if (point === 'in charge b') charged++;
      if (point !== at || hasFailed) return;
      hasFailed = true;
      await database.sql('ALTER TABLE toolwright_records RENAME TO elsewhere');
    });
    const error = await agent.invoke('buy', { threadId: 'chat' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StorageError);
    expect(error.message).toMatch(new RegExp(`^${database.kind} failed: .*toolwright_records`));
    expect(charged).toBe(charges);

    await database.sql('ALTER TABLE elsewhere RENAME TO toolwright_records');
    const { messages } = await agent.resume('chat');
    expect(outline(messages)).toEqual(PURCHASE);
    expect([messages[2].content, messages[5].content, charged]).toEqual([
      'Charged a.',
      expect.stringContaining(result),
      1,
    ]);
  });

  it('a result is kept until it can be written', async () => {
    const database = await create();
    const { threads } = await database.open();
    let [charged, failures] = [0, 0];
    onFailedWrite(threads, () => failures++);
    const running = shopAgent({ threads }, async (point) => {
      if (point !== 'in charge b') return;
      charged++;
      await database.sql('ALTER TABLE toolwright_records RENAME TO elsewhere');
    }).invoke('buy', { threadId: 'chat' });
    await until(() => failures > 1);
    await database.sql('ALTER TABLE elsewhere RENAME TO toolwright_records');
    const { messages } = await running;
    expect([outline(messages), messages[5].content, charged]).toEqual([PURCHASE, 'Charged b.', 1]);
  });
});

describeWithPostgres('When PostgreSQL goes away in mid-run', () => {
  it('the run rejects, and the method whose start could not be recorded does not start', async () => {
    const relay = await startRelay((await postgresDatabase()).location);
    const passed: string[] = [];
    const agent = shopAgent(await opener(relay.url)(), (point) => {
      passed.push(point);
      if (point === 'before charge b') relay.stop();
    });
    const failure = { name: 'StorageError', message: expect.stringContaining('ECONNREFUSED') };
    await expect(agent.invoke('buy', { threadId: 'chat' })).rejects.toMatchObject(failure);
    expect(passed.at(-1)).toBe('before charge b');
  });
});
