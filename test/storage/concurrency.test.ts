import { Pool } from 'pg';
import { openPostgres } from 'toolwright/postgres';
import { describeWithPostgres } from '../support/postgres';
import { afterTest, onEachDatabase, postgresDatabase } from './support/back-ends';
import { outline, PURCHASE, shopAgent } from './support/shop';
import { workersOn } from './support/workers';

const numbers = (length: number) => Array.from({ length }, (_, index) => index);

onEachDatabase('Processes that share a thread', (create) => {
  it('start at once on an empty database, and lose or interleave none of 200 turns', async () => {
    const database = await create();
    const { start } = await workersOn(database.location);
    const workers = await Promise.all(numbers(4).map(start));
    const inputs = numbers(4).map((worker) => numbers(50).map((turn) => `${worker}-${turn}`));
    const runs = workers.flatMap(({ run }, worker) => inputs[worker].map((input) => run({ threadId: 'chat', input })));
    expect(await Promise.all(runs)).toEqual(inputs.flat().map((input) => `Done: ${input}`));
    expect(await Promise.all(workers.map((worker) => worker.close()))).toEqual(Array(4).fill('exit 0'));

    const { messages } = (await shopAgent(await database.open()).threads.read('chat'))!;
    const order = messages.filter(({ role }) => role === 'user').map(({ content }) => content as string);
    const turns = order.flatMap((input) => [input, '', `Charged ${input}.`, `Done: ${input}`]);
    expect(messages.map(({ content }) => content)).toEqual(turns);
    expect(numbers(4).map((worker) => order.filter((input) => input.startsWith(`${worker}-`)))).toEqual(inputs);
    // None of them had to wait until another had sent all of its messages.
    expect(new Set(order.slice(0, 50).map((input) => input[0])).size).toBe(4);
  }, 180_000);

  it('run a call once when both approve it at the same time', async () => {
    const database = await create();
    const { start, timesAt } = await workersOn(database.location);
    const approvers = await Promise.all([start(), start()]);
    const agent = shopAgent(await database.open());
    for (const threadId of ['a', 'b', 'c']) {
      expect(await agent.invoke('refund', { threadId })).toMatchObject({ stopReason: 'approval' });
      const job = { threadId, decisions: { refund: { approve: true as const } } };
      const outcomes = await Promise.all(approvers.map(({ run }) => run(job)));
      expect(outcomes.sort()).toEqual(['Done: refund', expect.stringMatching(/^NotPendingError: .* is not pending/)]);
      expect(timesAt(threadId, 'in refund')).toBe(1);
    }
  });
});

describeWithPostgres('A pool of 10 PostgreSQL connections', () => {
  it('serves 200 threads that are all inside a tool at once', async () => {
    const pool = new Pool({ connectionString: (await postgresDatabase()).location, max: 10 });
    afterTest(() => pool.end());
    const storage = await openPostgres(pool);
    afterTest(storage.close);
    const inside: (() => void)[] = [];
    const meet = (leave: () => void) => inside.push(leave) === 200 && inside.forEach((each) => each());
    const agent = shopAgent(storage, (point) => point === 'in charge b' && new Promise<void>(meet));
    const results = await Promise.all(numbers(200).map((index) => agent.invoke('buy', { threadId: `chat ${index}` })));
    expect(results.map(({ messages }) => outline(messages))).toEqual(Array(200).fill(PURCHASE));
    expect(await agent.threads.list({ status: 'finished', limit: 500 })).toHaveLength(200);
  });
});
