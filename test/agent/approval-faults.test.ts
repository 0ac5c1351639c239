import { createAgent, InjectContext, InMemoryThreads, LeaseLostError, Tool } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, resultsOf } from '../support/history';
import { calls, never, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const lower = () => ({ approve: true, args: { sum: 50 }, by: 'lead' });
const agentWith = (steps, toolkits, threads = new InMemoryThreads()) =>
  createAgent({ model: scriptedModel(steps), toolkits, threads });

test('recovery runs the arguments that approve gave, not those of the model', async () => {
  const threads = new InMemoryThreads();
  const losingResults = {
    read: threads.read.bind(threads),
    async acquire(thread) {
      const lease = await threads.acquire(thread);
      const append = lease.append.bind(lease);
      lease.append = (records, status) =>
        records[0].type === 'result' ? Promise.reject(new LeaseLostError('gone')) : append(records, status);
      return lease;
    },
  };
  const sums = [];
  const toolkits = [tool('refund', ({ sum }) => sums.push(sum), { approval: true, idempotent: true })];
  await rejection(
    agentWith([calls(['refund', { sum: 10_000 }, 'a'])], toolkits, losingResults).invoke('Go', {
      ...onThread,
      approve: lower,
    }),
  );

  const agent = agentWith(['ok'], toolkits, threads);
  await agent.resume('t');
  expect(sums).toEqual([50, 50]);
  expect((await agent.threads.read('t')).decisions.a.by).toBe('lead');
});

test('an edited call that timed out is not repeated', async () => {
  const run = jest.fn(never);
  const toolkits = [tool('refund', run, { approval: ({ sum }) => sum > 100, timeoutMs: 5 })];
  await agentWith([calls(['refund', { sum: 900 }]), calls(['refund', { sum: 50 }]), 'ok'], toolkits).invoke('Go', {
    approve: lower,
  });
  expect(run).toHaveBeenCalledTimes(1);
});

test('the note on an edit is for the model, and is no part of a direct output', async () => {
  const toolkits = [tool('quote', (args) => args, { approval: true, returnDirect: true })];
  const { output, messages } = await agentWith([calls(['quote', { sum: 900 }])], toolkits).invoke('Go', {
    approve: lower,
  });
  expect(output).toBe('{"sum":50}');
  expect(contentsOf(messages)[0]).toMatch('A person edited');
});

test('a resume with the wrong context does not use up the approval', async () => {
  class Account {
    @Tool({ description: 'Closes it.', approval: true })
    close(@InjectContext('userId') userId: string) {
      return `Closed ${userId}.`;
    }
  }
  const agent = agentWith([calls(['close', {}, 'a']), 'ok'], [Account]);
  const decisions = { a: { approve: true } };
  await agent.invoke('Go', onThread);
  await expect(agent.resume('t', { decisions })).rejects.toThrow('needs "userId"');
  await expect(agent.resume('t', { decisions: { a: { approve: false } } })).rejects.toThrow('not pending');
  expect(contentsOf((await agent.resume('t', { decisions, context: { userId: 'u' } })).messages)).toEqual([
    'Closed u.',
  ]);
});

test('an aborted resume leaves undecided calls pending', async () => {
  const controller = new AbortController();
  const toolkits = [
    tool('hang', () => (controller.abort(), never()), { approval: true }),
    tool('pay', () => 'Paid.', { approval: true }),
  ];
  const agent = agentWith([calls(['hang', {}, 'a'], ['pay', {}, 'b']), 'ok'], toolkits);
  await agent.invoke('Go', onThread);
  await rejection(agent.resume('t', { decisions: { a: { approve: true } }, signal: controller.signal }));
  expect(await agent.threads.read('t')).toMatchObject({ status: 'approval', pending: [{ id: 'b' }] });
  const { messages } = await agent.resume('t', { decisions: { b: { approve: true } } });
  expect(resultsOf(messages)).toMatchObject([{ outcome: 'unknown' }, { content: 'Paid.' }]);
});
