import { agentTool, createAgent, InMemoryThreads, StepLimitError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { calls, collect, gate, never, rejection, tool } from '../support/script';

function nested(script, inner = {}, options = {}) {
  const innerModel = scriptedModel(script);
  const helper = agentTool(createAgent({ model: innerModel, ...inner }), {
    name: 'ask',
    description: 'Ask.',
    ...options,
  });
  const model = scriptedModel([calls(['ask', { input: 'Look it up.' }]), 'Outer answer.']);
  return { agent: createAgent({ model, toolkits: [helper] }), innerModel };
}

const resultOf = async ({ agent }, options?) => (await agent.invoke('Private question', options)).messages[2];

test("the inner agent gets the task and the caller's context, and its answer is the result", async () => {
  const run = jest.fn();
  const script = [calls('look'), { text: 'Found.', usage: { inputTokens: 3, outputTokens: 1 } }];
  const pair = nested(script, { toolkits: [tool('look', run, { readOnly: true })] });
  const result = await resultOf(pair, { context: { userId: 'u1' }, tags: ['a'], metadata: { b: 1 } });
  expect(result).toMatchObject({ content: 'Found.', artifact: { usage: { totalTokens: 4 }, unapproved: [] } });
  expect(pair.innerModel.requests[0].messages).toEqual([{ role: 'user', content: 'Look it up.' }]);
  expect(run.mock.calls[0][1]).toMatchObject({
    context: { userId: 'u1' },
    config: { tags: ['a'], metadata: { b: 1 } },
  });
});

test("the inner calls' events name the outer call, and the inner agent's text does not come out", async () => {
  const look = tool('look', (_, { streamWriter }) => streamWriter('Half'));
  const events = await collect(
    nested([calls(['look', {}, 'inner']), 'Found.'], { toolkits: [look] }).agent.stream('Go'),
  );
  expect(events.map(({ type, within }) => (within ? `${type} in ${within}` : type))).toEqual([
    ...['tool_call', 'tool_call in call_1', 'progress in call_1', 'tool_result in call_1', 'tool_result'],
    ...['text', 'text', 'done'],
  ]);
  expect([events[1].call.id, events[2].toolCallId, events[3].message.toolCallId]).toEqual(
    Array(3).fill('call_1/inner'),
  );
});

test('an abort reaches the inner tools', async () => {
  const started = gate();
  const { agent } = nested([calls('wait')], {
    toolkits: [tool('wait', (_, { signal }) => (started.open(signal), never()))],
  });
  const controller = new AbortController();
  const failure = rejection(agent.invoke('Go', { signal: controller.signal }));
  const signal: any = await started.opened;
  controller.abort('enough');
  expect([await failure, signal.reason]).toEqual(['enough', 'enough']);
});

test('a time-out stops the inner run', async () => {
  const started = gate();
  const pair = nested([({ signal }) => (started.open(signal), never())], {}, { timeoutMs: 20 });
  expect(await resultOf(pair)).toMatchObject({ outcome: 'unknown' });
  expect(await started.opened).toMatchObject({ aborted: true });
});

describe('an inner call that needs approval', () => {
  const paying = (run, options = {}) =>
    nested(
      [calls(['pay', { euros: 5 }]), 'I paid.'],
      { toolkits: [tool('pay', run, { approval: true })], threads: new InMemoryThreads() },
      options,
    );

  test.each([{}, { approve: () => false }])('does not run, and the outer model is told so', async (options) => {
    const run = jest.fn();
    const { content, artifact } = await resultOf(paying(run, options));
    expect(run).not.toHaveBeenCalled();
    expect(content).toMatch(/^I paid\.\n\n.* were not run:\n- pay \{"euros":5\}$/);
    expect(artifact.unapproved).toEqual([{ id: 'call_1', name: 'pay', args: { euros: 5 }, kind: 'approval' }]);
  });

  test('runs when approve says yes', async () => {
    const run = jest.fn();
    const approve = ({ args }, { context }) => args.euros <= context.limit;
    expect((await resultOf(paying(run, { approve }), { context: { limit: 5 } })).content).toBe(
      'I paid.\n\nThese calls ran inside it. Do not repeat them:\n- pay succeeded: {"euros":5}',
    );
    expect(run).toHaveBeenCalledTimes(1);
  });
});

test('an answer that was cut short is marked', async () => {
  const { content } = await resultOf(nested([{ text: 'The first', finish: 'length' }]));
  expect(content).toBe('The first\n\nThe answer was cut short by a length limit.');
});

test("the inner run's failure is the tool's error, under the usual policies", async () => {
  const looping = (options) =>
    nested(() => calls('look'), { toolkits: [tool('look', () => '')], maxSteps: 1 }, options);
  await expect(resultOf(looping({}))).rejects.toThrow(StepLimitError);
  expect(await resultOf(looping({ handleToolError: [StepLimitError] }))).toMatchObject({ status: 'error' });
});
