import { z } from 'zod';
import { createAgent, createTool, CredentialsError, InMemoryThreads, scanToolkits, ToolException } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, expectValidHistory, resultsOf } from '../support/history';
import { calls, collect, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const locate = (options = {}) =>
  createTool({
    name: 'locate',
    description: 'Where the user is.',
    external: true,
    returns: z.object({ floor: z.number() }),
    ...options,
  });
function agentWith(steps, toolkits, options = {}) {
  return createAgent({ model: scriptedModel(steps), toolkits, threads: new InMemoryThreads(), ...options });
}

describe('an external call', () => {
  const script = () => [calls(['locate', {}, 'a']), 'ok'];

  test('waits, and takes only a result that fits `returns`', async () => {
    const agent = agentWith(script(), [locate()]);
    const pending = [{ id: 'a', name: 'locate', args: {}, kind: 'external' }];
    expect(await agent.invoke('Go', onThread)).toMatchObject({ stopReason: 'external', pending });
    expect(await agent.threads.list({ status: 'external' })).toHaveLength(1);

    await expect(agent.resume('t', { results: { a: { floor: 'top' } } })).rejects.toThrow(/floor.*number/);
    await expect(agent.resume('t', { decisions: { a: { approve: true } } })).rejects.toThrow('not pending');
    expect((await agent.threads.read('t')).pending).toEqual(pending);
    expect(contentsOf((await agent.resume('t', { results: { a: { floor: 3 } } })).messages)).toEqual(['{"floor":3}']);
    await expect(agent.resume('t', { results: { a: { floor: 4 } } })).rejects.toThrow('not pending');
  });

  test('gets an error result from a ToolException, through the middleware', async () => {
    const wrapToolCall = async (request, next) => ({ ...(await next(request)), artifact: 'seen' });
    const agent = agentWith(script(), [locate()], { middleware: [{ wrapToolCall }] });
    await agent.invoke('Go', onThread);
    const { messages } = await agent.resume('t', { results: { a: new ToolException('No signal.') } });
    expect(resultsOf(messages)).toMatchObject([{ status: 'error', content: 'No signal.', artifact: 'seen' }]);
  });

  test('waits for its approval first, and is handed over as it was edited', async () => {
    const schema = z.object({ precise: z.boolean().default(false) });
    const agent = agentWith(script(), [locate({ approval: true, schema })]);
    expect((await agent.invoke('Go', onThread)).pending).toMatchObject([
      { kind: 'approval', args: { precise: false } },
    ]);
    await expect(agent.resume('t', { results: { a: { floor: 1 } } })).rejects.toThrow('not pending');
    const second = await agent.resume('t', { decisions: { a: { approve: true, args: { precise: true } } } });
    expect(second).toMatchObject({ stopReason: 'external', pending: [{ id: 'a', args: { precise: true } }] });
    expect((await agent.resume('t', { results: { a: { floor: 1 } } })).output).toBe('ok');
  });

  test('leaves the status to an approval beside it, and is answered in the same resume', async () => {
    const agent = agentWith(
      [calls(['locate', {}, 'a'], ['pay', {}, 'b']), 'ok'],
      [locate(), tool('pay', () => 'Paid.', { approval: true })],
    );
    const events = await collect(agent.stream('Go', { ...onThread, detailed: true }));
    expect(
      events
        .filter(({ type }) => type === 'waiting')
        .map(({ call }) => call.kind)
        .sort(),
    ).toEqual(['approval', 'external']);
    expect((await agent.threads.read('t')).status).toBe('approval');
    const { messages } = await agent.resume('t', { results: { a: { floor: 1 } }, decisions: { b: { approve: true } } });
    expect(contentsOf(messages)).toEqual(['{"floor":1}', 'Paid.']);
  });

  test.each([
    [false, { outcome: 'unknown' }],
    [true, { content: expect.stringMatching('got no answer') }],
  ])('is closed by a new message (readOnly: %p)', async (readOnly, result) => {
    const agent = agentWith(script(), [locate({ readOnly })]);
    await agent.invoke('Go', onThread);
    const { messages } = await agent.invoke('Never mind', onThread);
    expectValidHistory(messages);
    expect(resultsOf(messages)).toMatchObject([result]);
  });

  test('is guarded, and gets an error result where nobody can be asked', async () => {
    const guarded = agentWith(script(), [locate({ authorize: () => false })]);
    expect(contentsOf((await guarded.invoke('Go', onThread)).messages)[0]).toMatch('not authorized');
    expect(contentsOf((await agentWith(script(), [locate()]).invoke('Go')).messages)[0]).toMatch('nobody can be asked');
    expect(await scanToolkits([locate()]).call({ name: 'locate' })).toMatchObject({ status: 'error' });
  });
});

describe('across a release, an approved call', () => {
  async function approveAcross(before, after) {
    const [threads, ran] = [new InMemoryThreads(), []];
    const release = (shape, steps) =>
      agentWith(steps, [tool('refund', (args) => ran.push(args), { approval: true, schema: z.object(shape) })], {
        threads,
      });
    const { pending } = await release(before, [calls(['refund', {}, 'a'])]).invoke('Go', onThread);
    const { messages } = await release(after, ['ok']).resume('t', { decisions: { a: { approve: true } } });
    return { shown: pending[0].args, ran, told: contentsOf(messages)[0] };
  }
  const euros = (sum) => ({ euros: z.number().default(sum) });
  const notify = (flag) => ({ notify: z.stringbool().default(flag) });

  test('runs with the defaults that were shown', async () => {
    expect(await approveAcross(euros(10), euros(500))).toMatchObject({ shown: { euros: 10 }, ran: [{ euros: 10 }] });
  });

  test('keeps a default that no argument can spell', async () => {
    expect(await approveAcross(notify(false), notify(true))).toMatchObject({ shown: {}, ran: [{ notify: false }] });
  });

  test('runs though the tool has gained an optional argument', async () => {
    const reason = z
      .string()
      .optional()
      .transform((text) => text);
    expect((await approveAcross(euros(10), { ...euros(10), reason })).ran).toEqual([{ euros: 10 }]);
  });

  test('does not run with a default that is new, and the model is told', async () => {
    expect(await approveAcross({}, euros(500))).toEqual({
      shown: {},
      ran: [],
      told: expect.stringMatching('Call it again'),
    });
  });
});

test('credentials that the method finds stale do not use up the approval', async () => {
  const pay = tool(
    'pay',
    (_, { request }) => (request === 'fresh' ? 'Paid.' : Promise.reject(new CredentialsError('Sign in again.'))),
    { approval: true },
  );
  const agent = agentWith([calls(['pay', {}, 'a']), 'ok'], [pay]);
  await agent.invoke('Go', onThread);
  const decisions = { a: { approve: true } };
  for (const request of ['stale', undefined]) {
    expect(await rejection(agent.resume('t', { decisions, request }))).toBeInstanceOf(CredentialsError);
  }
  expect(contentsOf((await agent.resume('t', { request: 'fresh' })).messages)).toEqual(['Paid.']);
});
