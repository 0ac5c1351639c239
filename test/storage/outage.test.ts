import { StorageError } from 'toolwright';
import { describeWithPostgres } from '../support/postgres';
import { onEachDatabase, opener, postgresDatabase } from './support/back-ends';
import { startRelay } from './support/relay';
import { outline, PURCHASE, shopAgent } from './support/shop';

onEachDatabase('When writes fail in mid-run', (create) => {
  it.each([
    ['in model call 1', 'Charged b.', 0],
    ['before charge b', 'Charged b.', 0],
    ['in charge b', 'unknown', 1],
  ])('from "%s" on, the run rejects, starts no further method, and can be resumed', async (at, result, charges) => {
    const database = await create();
    const storage = await database.open();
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
