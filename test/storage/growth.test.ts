import { Arg, createAgent, Tool } from 'toolwright';
import type { ChatModel } from 'toolwright';
import { onEachDatabase } from './support/back-ends';

class Counter {
  @Tool({ description: 'Add one.' })
  next(@Arg('value', { type: () => Number }) value: number) {
    return value + 1;
  }
}

/** Makes the smallest of steps, on which the cost of a row weighs most. It keeps no requests, as `scriptedModel` would. */
function countingModel(steps: number): ChatModel {
  let step = 0;
  return {
    async generate() {
      const toolCalls = [{ id: `call_${step}`, name: 'next', args: { value: step } }];
      if (++step === steps) return { message: { role: 'assistant', content: 'Done.' }, finish: 'stop' };
      const usage = { inputTokens: 40 * step, outputTokens: 20 };
      return { message: { role: 'assistant', content: '', toolCalls }, finish: 'tool_calls', usage };
    },
  };
}

/** The thread tables with their indexes and free space, as they lie on disk. */
const BYTES = {
  SQLite: `SELECT sum(pgsize) AS bytes FROM dbstat JOIN sqlite_schema USING (name)
           WHERE tbl_name IN ('toolwright_threads', 'toolwright_records')`,
  PostgreSQL: `SELECT pg_total_relation_size('toolwright_threads') + pg_total_relation_size('toolwright_records') AS bytes`,
};

onEachDatabase('A long thread', (create) => {
  async function measure(steps: number) {
    const database = await create();
    const { threads } = await database.open();
    const read = jest.spyOn(threads, 'read');
    const bytes = async () => Number((await database.sql(BYTES[database.kind]))[0].bytes);
    const empty = await bytes();
    const agent = createAgent({ model: countingModel(steps), toolkits: [new Counter()], threads, maxSteps: steps });
    const { messages } = await agent.invoke('Count.', { threadId: 'chat' });
    expect(messages).toHaveLength(2 * steps);
    const stored = (await bytes()) - empty;
    const reads = read.mock.calls.length;
    expect((await agent.threads.read('chat'))!.messages).toEqual(messages);
    return { ratio: stored / Buffer.byteLength(JSON.stringify(messages)), reads };
  }

  it('takes at most 4 times its transcript, and no more per step at 1,000 steps than at 500', async () => {
    const [short, long] = [await measure(500), await measure(1000)];
    expect(short.ratio).toBeLessThanOrEqual(4);
    // Later steps have longer numbers in them, so they are weighed against their own transcript.
    expect(long.ratio).toBeLessThanOrEqual(short.ratio * 1.1);
    expect(long.reads).toBe(short.reads);
  }, 120_000);
});
