import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expectValidHistory, resultsOf } from '../support/history';
import { calls, collect, rejection } from '../support/script';
import { eventually, historiesOf, listen, script, shownText, startCluster } from './support/cluster';

jest.setTimeout(180_000);

let cluster, stage, agent, client;
beforeAll(async () => {
  cluster = await startCluster();
  ({ stage } = cluster);
  ({ agent, client } = await cluster.connect());
});
afterAll(() => cluster?.stop());

const work = (label, gate?) => ['work', { label, gate }];
const starts = (label) => stage.notes('start', label);
const userMessages = async (threadId) =>
  (await agent.threads.read(threadId)).messages.filter(({ role }) => role === 'user');
const killWorkers = async () => Promise.all((await cluster.workers(0)).map((worker) => worker.end('SIGKILL')));

test('another worker finishes the run of one that is killed in mid-tool', async () => {
  // With one worker at first, all three calls are sure to be on it.
  const [first] = await cluster.workers(1);
  const round = calls(work('finished'), work('unsafe', 'kill'), ['repeatable', { label: 'safe', gate: 'kill' }]);
  const { events, ended } = listen(
    client.stream(script(calls(work('before')), round, 'All done.'), { threadId: 'kill' }),
  );
  await Promise.all([cluster.noted('start', 'unsafe'), cluster.noted('start', 'safe')]);
  await eventually(() => events.filter(({ type }) => type === 'tool_result').length === 2);
  const [, second] = await cluster.workers(2);

  await first.end('SIGKILL');
  stage.open('kill');
  const result = await ended;

  expect(result.output).toBe('All done.');
  expectValidHistory(result.messages);
  expect(resultsOf(result.messages).map(({ outcome, status }) => outcome ?? status)).toEqual([
    'success',
    'success',
    'unknown',
    'success',
  ]);
  expect(['before', 'finished', 'unsafe'].map((label) => starts(label).length)).toEqual([1, 1, 1]);
  expect(starts('safe').map(({ pid }) => pid)).toEqual([first.pid, second.pid]);
  expect(starts('safe')[1].key).toBe(starts('safe')[0].key);
  expect(result.state.done).toEqual(['before', 'finished', 'safe']);
  expect(events.filter(({ type }) => type === 'tool_result')).toHaveLength(4);
});

test('a model call whose worker is killed is made again, and its text is not doubled', async () => {
  await cluster.workers(2);
  const input = script({ label: 'cut', gate: 'cut', text: 'One two three.' });
  const { events, ended } = listen(client.stream(input, { threadId: 'cut' }));
  await eventually(() => events.length > 0);

  await cluster.workerOf(await cluster.noted('model', 'cut')).end('SIGKILL');
  await eventually(() => events.length === 3);
  stage.open('cut');
  await ended;

  expect(events.slice(0, 3)).toEqual([
    { type: 'text', text: 'One ' },
    { type: 'reset' },
    { type: 'text', text: 'One ' },
  ]);
  expect(shownText(events)).toBe('One two three.');
});

test('a frozen worker that wakes after a takeover changes nothing', async () => {
  await cluster.workers(2);
  const running = client.invoke(script(calls(work('frozen', 'frozen')), 'Done.'), { threadId: 'frozen' });
  const worker = cluster.workerOf(await cluster.noted('start', 'frozen'));
  worker.signal('SIGSTOP');
  const result = await running.finally(() => stage.open('frozen'));
  worker.signal('SIGCONT');

  expect(await worker.end('SIGTERM')).toBe(0);
  expect(resultsOf(result.messages)).toMatchObject([{ outcome: 'unknown' }]);
  expect(await agent.threads.read('frozen')).toMatchObject({ status: 'finished', messages: result.messages });
});

test('on SIGTERM a running tool finishes first, however long after the takeover time', async () => {
  await cluster.workers(2);
  const running = client.invoke(script(calls(work('slow', 'term')), calls(work('next')), 'Done.'), {
    threadId: 'term',
  });
  const worker = cluster.workerOf(await cluster.noted('start', 'slow'));

  const exited = worker.end('SIGTERM');
  expect(await Promise.race([exited, sleep(6000, 'alive')])).toBe('alive');
  stage.open('term');

  expect(await exited).toBe(0);
  expect((await running).state.done).toEqual(['slow', 'next']);
  expect(starts('slow')).toHaveLength(1);
  expect(starts('next')[0].pid).not.toBe(worker.pid);
});

test('an approval and a cancel both hold when every worker is restarted', async () => {
  await cluster.workers(1);
  const paused = await client.invoke(script(calls(['pay', { label: 'invoice' }], work('sibling')), 'Paid.'), {
    threadId: 'approval',
  });
  expect(paused).toMatchObject({ stopReason: 'approval', pending: [{ name: 'pay', args: { label: 'invoice' } }] });
  const doomed = await client.start(script(calls(['guarded', { label: 'doomed' }]), 'Never.'), { threadId: 'cancel' });
  await cluster.noted('authorize', 'doomed');

  await killWorkers();
  expect(await doomed.cancel()).toBe(true);
  stage.open('doomed');
  const next = await client.start(script('Hello again.'), { threadId: 'cancel' });
  const resumed = await client.startResume('approval', {
    decisions: { [paused.pending[0].id]: { approve: true, by: 'ada' } },
  });
  await cluster.workers(2);

  expect(await resumed.result()).toMatchObject({ output: 'Paid.', state: { done: ['invoice', 'sibling'] } });
  expect([starts('invoice').length, starts('sibling').length]).toEqual([1, 1]);
  const { output, messages } = await next.result();
  expect(output).toBe('Hello again.');
  expect(resultsOf(messages)).toMatchObject([{ content: 'The call was not run: the run stopped first.' }]);
  expect((await rejection(doomed.result())).name).toBe('AbortError');
  expect(starts('doomed')).toEqual([]);
});

describe('a client that dies while sending', () => {
  const dieSending = async (...args) =>
    expect(await cluster.launch(join(__dirname, 'support/dying-client.ts'), ...args).exited).toBe('SIGKILL');

  test('strands no message, and sending it again later does not double it', async () => {
    await cluster.workers(2);
    const input = script(calls(work('orphan')), 'Arrived.');
    await dieSending(input, 'orphan', 'm1');

    await eventually(async () => (await agent.threads.read('orphan'))?.status === 'finished');
    expect((await client.invoke(input, { threadId: 'orphan', messageId: 'm1' })).output).toBe('Arrived.');
    expect(await userMessages('orphan')).toHaveLength(1);
    expect(starts('orphan')).toHaveLength(1);
  });

  test('is not overtaken by the next message, and sending again at once joins its run', async () => {
    const input = script(calls(work('eager', 'eager')), 'First.');
    await dieSending(input, 'eager', 'm1');
    const original = await client.latest('eager');

    const next = await client.start(script('Second.'), { threadId: 'eager' });
    const again = await client.start(input, { threadId: 'eager', messageId: 'm1' });
    stage.open('eager');

    expect(again.id).toBe(original.id);
    expect((await again.result()).output).toBe('First.');
    expect((await next.result()).messages.map(({ content }) => content).slice(3)).toEqual([
      'First.',
      script('Second.'),
      'Second.',
    ]);
  });
});

test('a run of 300 steps with 5 KB results and one of 3 MB finishes, and none of it goes through Temporal', async () => {
  await cluster.workers(2);
  const fill = (size, times) => ({ ...calls(['fill', { size }]), times });
  const input = script(fill(5000, 150), fill(3_000_000, 1), fill(5000, 149), 'Done.');
  const run = await client.start(input, { threadId: 'long' });
  const queued = await client.start(script('Next.'), { threadId: 'long' });
  const { output, messages } = await run.result();

  expect(output).toBe('Done.');
  expect(resultsOf(messages).map(({ content }) => content.length)).toEqual([
    ...Array(150).fill(5000),
    3_000_000,
    ...Array(149).fill(5000),
  ]);
  expect((await queued.result()).output).toBe('Next.');
  const workflow = await cluster.workflowOf(run);
  const histories = await historiesOf(await cluster.temporal(), workflow);
  expect(histories.length).toBeGreaterThan(2);
  expect(Math.max(...histories.map(({ length }) => length))).toBeLessThan(1100);
  expect(histories.map(({ text }) => text).join()).not.toContain('xxxxxxxx');
}, 600_000);

test('nothing is lost when Temporal, and then PostgreSQL, is restarted in mid-run', async () => {
  await cluster.workers(2);
  const first = calls(work('outlasts', 'temporal-back'), work('ends-meanwhile', 'temporal-away'));
  const input = script(first, calls(work('unsaved', 'postgres-away')), 'Nothing was lost.');
  const { events, ended } = listen(client.stream(input, { threadId: 'restart' }));
  await Promise.all([cluster.noted('start', 'outlasts'), cluster.noted('start', 'ends-meanwhile')]);

  await cluster.control('temporal', 'stop');
  stage.open('temporal-away');
  // This is longer than the takeover time, so Temporal may give the running call up.
  const [meanwhile] = await Promise.all([
    client.start(script('Sent meanwhile.'), { threadId: 'restart' }),
    sleep(6000),
  ]);
  await cluster.control('temporal', 'start');
  const workflow = (await cluster.temporal()).workflow.getHandle(await cluster.workflowOf(meanwhile));
  await eventually(async () => (await workflow.describe()).raw.pendingActivities.length === 1);
  await sleep(1000);
  stage.open('temporal-back');

  await cluster.noted('start', 'unsaved');
  await cluster.control('postgres', 'stop');
  stage.open('postgres-away');
  // This is longer than a lease, and than a write is tried for in one process.
  await sleep(16_000);
  await cluster.control('postgres', 'start');

  const result = await ended;
  expect(result.state.done).toEqual(['outlasts', 'ends-meanwhile', 'unsaved']);
  expect(result.state.done.map((label) => starts(label).length)).toEqual([1, 1, 1]);
  expect(events.filter(({ type }) => type === 'tool_result').map(({ message }) => message.status)).toEqual(
    Array(3).fill('success'),
  );
  expect(events.filter(({ data }) => data?.ended === 'unsaved')).toHaveLength(1);
  expect(shownText(events)).toBe('Nothing was lost.');
  expect(shownText(await collect(meanwhile.events()))).toBe('Sent meanwhile.');
}, 300_000);

test('a call that Temporal gives up on while its worker is healthy keeps its result', async () => {
  await cluster.workers(2);
  const run = await client.start(script(calls(work('healthy', 'healthy')), 'Done.'));
  await cluster.noted('start', 'healthy');
  const [temporal, workflowId] = [await cluster.temporal(), await cluster.workflowOf(run)];
  const pending = async () => (await temporal.workflow.getHandle(workflowId).describe()).raw.pendingActivities[0];

  await temporal.activity.fail({ workflowId, activityId: (await pending()).activityId }, new Error('Given up.'));
  await eventually(async () => (await pending())?.attempt > 1);
  await sleep(2000);
  stage.open('healthy');

  expect((await run.result()).state.done).toEqual(['healthy']);
  expect(starts('healthy')).toHaveLength(1);
});

test('a run whose workflow was terminated is finished before the next message', async () => {
  await cluster.workers(2);
  const run = await client.start(script(calls(work('terminated', 'terminated')), 'First.'), { threadId: 'terminated' });
  await cluster.noted('start', 'terminated');
  const workflow = await cluster.workflowOf(run);
  await (await cluster.temporal()).workflow.getHandle(workflow).terminate();

  const next = await client.start(script('Second.'), { threadId: 'terminated' });
  stage.open('terminated');

  expect(await run.result()).toMatchObject({ output: 'First.', state: { done: ['terminated'] } });
  expect((await next.result()).output).toBe('Second.');
});

test('a run whose thread went to an in-process run while no worker lived leaves that thread alone', async () => {
  await cluster.workers(1);
  const run = await client.start(script(calls(['repeatable', { label: 'lost', gate: 'lost' }]), 'Never.'), {
    threadId: 'lost',
  });
  await cluster.noted('start', 'lost');
  const failure = rejection(collect(run.events()));
  await killWorkers();

  const local = await agent.invoke(script('Local.'), { threadId: 'lost' });
  await cluster.workers(1);

  expect(await failure).toMatchObject({ name: 'LeaseLostError', message: expect.stringContaining('took it over') });
  expect(await agent.threads.read('lost')).toMatchObject({ status: 'finished', messages: local.messages });
  expect(starts('lost')).toHaveLength(1);
});
