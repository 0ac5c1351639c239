import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ToolException, UsageError } from 'toolwright';
import { createChatHandler } from 'toolwright/chat';
import { chatClient, plain } from '../chat/support/client';
import { contentsOf, resultsOf } from '../support/history';
import { queryPostgres } from '../support/postgres';
import { calls, collect, rejection } from '../support/script';
import { eventually, listen, script, startCluster } from './support/cluster';

jest.setTimeout(180_000);

let cluster, stage, agent, client, temporal;
beforeAll(async () => {
  cluster = await startCluster();
  ({ stage } = cluster);
  ({ agent, client } = await cluster.connect());
  temporal = await cluster.temporal();
  await cluster.workers(2);
});
afterAll(() => cluster?.stop());

const work = (label, gate?) => ['work', { label, gate }];
const delegate = (...steps) => ['delegate', { input: script(...steps) }];
const starts = (label) => stage.notes('start', label);
const typesOf = (events) => events.map(({ type }) => type).filter((type, at, all) => type !== all[at - 1]);

test('an external call waits without a worker, refuses a wrong result, and takes a value or an error', async () => {
  const paused = await client.invoke(script(calls('ask', 'ask'), 'Thanks.'), { threadId: 'ask' });
  expect(paused).toMatchObject({ stopReason: 'external', pending: [{ kind: 'external' }, { kind: 'external' }] });
  const [first, second] = paused.pending.map(({ id }) => id);

  await expect(client.resume('ask', { results: { [first]: { size: 5 } } })).rejects.toThrow();
  expect(await client.threads.list({ status: 'external' })).toMatchObject([{ id: 'ask' }]);
  const results = { [first]: 'Blue.', [second]: new ToolException('No answer.') };
  const { messages, output } = await client.resume('ask', { results });

  expect(output).toBe('Thanks.');
  expect(resultsOf(messages)).toMatchObject([
    { content: 'Blue.', status: 'success' },
    { content: expect.stringContaining('No answer.'), status: 'error' },
  ]);
});

test('regenerating repeats no call, and an edit takes back a message with its state', async () => {
  const input = script(calls(work('paid')), { label: 'again', text: 'Paid.' });
  const first = await client.invoke(input, { threadId: 'edit', messageId: 'm1' });
  const second = await client.regenerate('edit');
  const events = await collect(client.streamRegenerate('edit'));

  expect([starts('paid').length, stage.notes('model', 'again').length]).toEqual([1, 3]);
  expect(second.messages.slice(0, -1)).toEqual(first.messages.slice(0, -1));
  expect(second.messages.at(-1).id).not.toBe(first.messages.at(-1).id);
  expect(typesOf(events)).toEqual(['text', 'done']);

  const edited = await client.invoke(script('Edited.'), { threadId: 'edit', messageId: 'm1', replaces: 'm1' });
  expect(edited).toMatchObject({ output: 'Edited.', messages: { length: 2 }, state: { done: [] } });
  expect(await rejection(client.invoke(input, { threadId: 'edit', messageId: 'm1' }))).toBeInstanceOf(UsageError);
});

test('the options of a run reach its steps', async () => {
  const endless = script({ ...calls(work('limited')), usage: { inputTokens: 100, outputTokens: 1 }, times: 9 });
  expect(await rejection(client.invoke(endless, { maxSteps: 2 }))).toMatchObject({ name: 'StepLimitError' });
  expect(starts('limited')).toHaveLength(2);
  expect(await rejection(client.invoke(endless, { maxTotalTokens: 50 }))).toMatchObject({ name: 'TokenLimitError' });
  await client.invoke(script({ label: 'choice', text: 'No.' }), { toolChoice: 'none', maxSteps: Infinity });
  expect(stage.notes('model', 'choice')).toMatchObject([{ toolChoice: 'none' }]);
  expect((await rejection(client.invoke(script('No.'), { model: 'nobody:none' }))).message).toContain('nobody');
});

test('detailed events are those of one process, and another client follows a run from the start of its turn', async () => {
  const input = (label) =>
    script({ label, text: 'Let me.', ...calls(work(label, 'follow')) }, calls(['pay', { label }]));
  const remote = listen(client.stream(input('far'), { threadId: 'follow', detailed: true }));
  await eventually(() => remote.events.some(({ type }) => type === 'progress'));
  const other = (await cluster.connect()).client;
  const follower = listen(await other.follow('follow', { detailed: true }));
  await eventually(() => follower.events.some(({ type }) => type === 'step_end'));
  stage.open('follow');
  const local = await collect(agent.stream(input('near'), { threadId: 'near', detailed: true }));

  expect(await follower.ended).toEqual(await remote.ended);
  expect(typesOf(local)).toEqual(expect.arrayContaining(['step_start', 'arguments', 'step_end', 'waiting']));
  expect(typesOf(remote.events)).toEqual(typesOf(local));
  expect(remote.events.find(({ type }) => type === 'arguments').text).toBe('{"label":"far","gate":"follow"}');
  const recorded = remote.events.filter(({ type }) => type !== 'arguments' && type !== 'progress');
  expect(typesOf(follower.events)).toEqual(typesOf(recorded));
  expect(await other.follow('follow')).toBeNull();
});

describe('cancelling a thread', () => {
  test.each(['client', 'agent'])('through the %s ends its run, and spares the next', async (name) => {
    const run = await client.start(script(calls(work(name, 'never')), calls(work('late'))), { threadId: name });
    const next = await client.start(script('Next.'), { threadId: name });
    await cluster.noted('start', name);

    expect(await { client, agent }[name].cancel(name)).toBe(true);
    expect((await rejection(run.result())).name).toBe('AbortError');
    const { output, messages } = await next.result();
    expect([output, resultsOf(messages)]).toMatchObject(['Next.', [{ outcome: 'unknown' }]]);
    expect([stage.notes('abort', name).length, starts('late')]).toEqual([1, []]);
    await eventually(async () => !(await { client, agent }[name].cancel(name)));
  });

  test('reaches a run that no worker has started', async () => {
    const idle = (await cluster.connect('no workers')).client;
    const run = await idle.start(script('Never.'), { threadId: 'unstarted' });

    expect([await idle.cancel('unstarted'), await idle.cancel('unstarted')]).toEqual([true, false]);
    expect((await rejection(run.result())).name).toBe('AbortError');
  });
});

test('a lock holds across workers', async () => {
  const counting = (threadId) => client.invoke(script(calls(...Array(8).fill('count')), 'Done.'), { threadId });
  await Promise.all(['count 1', 'count 2', 'count 3'].map(counting));

  const counts = stage.notes('count', 'locked');
  expect(counts.map(({ seen }) => seen)).toEqual(Array.from({ length: 24 }, (_, index) => index));
  expect(new Set(counts.map(({ pid }) => pid)).size).toBe(2);
});

test('sub-agents of one round write into one thread from several workers', async () => {
  const labels = Array.from({ length: 12 }, (_, index) => `sub-${index}`);
  const round = calls(...labels.map((label) => delegate(calls(work(label, 'sub'), ['pay', { label }]), label)));
  const running = client.invoke(script(round, 'Done.'), { threadId: 'many' });
  const notes = await Promise.all(labels.map((label) => cluster.noted('start', label)));
  stage.open('sub');
  const { pending } = await running;
  const decisions = Object.fromEntries(pending.map(({ id }) => [id, { approve: false }]));
  const { messages } = await client.resume('many', { decisions });

  expect(new Set(notes.map(({ pid }) => pid)).size).toBe(2);
  expect(contentsOf(messages).map((content) => content.split('\n')[0])).toEqual(labels);
  expect(labels.map((label) => starts(label).length)).toEqual(Array(12).fill(1));
});

test('the chat endpoint takes the client as its agent: approving, regenerating and stopping', async () => {
  const handler = createChatHandler(client, { context: () => ({}), shared: true, canApprove: () => true });
  const api = 'http://127.0.0.1/api/chat';
  const fetch = (url, request?) => handler.fetch(new Request(url, request));
  const chat = chatClient(6, { api, id: 'page', fetch });
  async function expectStored(responses) {
    await eventually(() => chat.finished() === responses && chat.status === 'ready');
    expect(plain(chat.messages)).toEqual((await (await fetch(`${api}/page`)).json()).messages);
  }

  await chat.sendMessage({ text: script(calls(['pay', { label: 'page' }]), 'Paid.') });
  await expectStored(1);
  await chat.addToolApprovalResponse({ id: (chat.parts()[0] as any).approval.id, approved: true });
  await expectStored(2);
  await chat.regenerate();
  await expectStored(3);
  expect([chat.text(), starts('page').length]).toEqual(['Paid.', 1]);

  void chat.sendMessage({ text: script({ label: 'page', gate: 'never', text: 'Cut short.' }) });
  await eventually(() => chat.text() === 'Cut ');
  const stop = await fetch(`${api}/page/stop`, { method: 'POST', headers: { 'content-type': 'application/json' } });
  expect(await stop.json()).toEqual({ stopped: true });
  await expectStored(4);
  expect(chat.text()).toBe('Cut ');
});

test('a turn with one call costs one signal and three activities, and a long step two heartbeats in takeoverMs', async () => {
  const run = await client.start(script(calls(work('billed', 'billed')), 'Done.'));
  const workflow = temporal.workflow.getHandle(await cluster.workflowOf(run));
  const beats = new Set<number>();
  await cluster.noted('start', 'billed');
  await eventually(async () => {
    const time = (await workflow.describe()).raw.pendingActivities[0].lastHeartbeatTime;
    return time && beats.add(Number(time.seconds) * 1000 + time.nanos / 1e6).size === 3;
  });
  stage.open('billed');
  await run.result();

  expect(Math.max(...beats) - starts('billed')[0].time).toBeGreaterThan(5000);
  const { events } = await workflow.fetchHistory();
  const kinds = ['workflowExecutionSignaled', 'activityTaskScheduled', 'timerStarted'];
  expect(kinds.map((kind) => events.filter((event) => event[`${kind}EventAttributes`]).length)).toEqual([1, 3, 0]);
});

test('a sub-agent two levels deep pauses, is approved elsewhere, and outlives its worker', async () => {
  const deepest = delegate(
    calls(work('deep-before')),
    calls(['pay', { label: 'deep-yes' }], ['pay', { label: 'deep-no' }]),
    calls(['repeatable', { label: 'deep-cut', gate: 'deep' }]),
    'Deepest.',
  );
  const input = script(calls(delegate(calls(deepest), 'Middle.')), 'Outer.');
  const events = await collect(client.stream(input, { threadId: 'deep' }));
  const { pending, messages } = events.at(-1).result;
  const within = messages[1].toolCalls[0].id;
  expect(pending).toMatchObject(['deep-yes', 'deep-no'].map((label) => ({ within, args: { label } })));
  expect(events).toContainEqual(
    expect.objectContaining({ type: 'progress', within, data: { started: 'deep-before' } }),
  );

  const decisions = { [pending[0].id]: { approve: true }, [pending[1].id]: { approve: false } };
  const resumed = (await cluster.connect()).client.resume('deep', { decisions });
  await cluster.workerOf(await cluster.noted('start', 'deep-cut')).end('SIGKILL');
  stage.open('deep');

  expect((await resumed).output).toBe('Outer.');
  expect(contentsOf((await resumed).messages)[0]).toMatch(/^Middle\./);
  expect(['before', 'yes', 'no', 'cut'].map((label) => starts(`deep-${label}`).length)).toEqual([1, 1, 0, 2]);
});

test('a script offers its three approvals together, and ends with the right sum although its worker is killed', async () => {
  await cluster.workers(2);
  const sums = Array.from({ length: 20 }, (_, id) => (id % 7 === 3 ? 10_000 : 100) + id);
  const code = `const paid = await Promise.all([${sums}].map((cents) => tools.refund({ cents }).catch(() => 0)));
    await tools.repeatable({ label: 'script', gate: 'script' });
    return paid.reduce((a, b) => a + b);`;
  const { pending } = await client.invoke(script(calls(['run_code', { code }]), 'Done.'), { threadId: 'script' });
  expect(pending.map(({ args }) => args.cents)).toEqual([10_003, 10_010, 10_017]);

  const decisions = Object.fromEntries(pending.map(({ id, args }) => [id, { approve: args.cents !== 10_010 }]));
  const resumed = (await cluster.connect()).client.resume('script', { decisions });
  await cluster.workerOf(await cluster.noted('start', 'script')).end('SIGKILL');
  stage.open('script');

  expect(contentsOf((await resumed).messages)[0]).toContain(String(sums.reduce((a, b) => a + b) - 10_010));
  expect(sums.map((cents) => starts(`refund-${cents}`).length)).toEqual(sums.map((cents) => Number(cents !== 10_010)));
});

test('runs that 0.1.0 left open, one in mid-call and one in line, finish after the upgrade', async () => {
  const dump = readFileSync(join(__dirname, 'fixtures/0.1.0.sql'), 'utf8');
  await queryPostgres(cluster.url, `CREATE SCHEMA upgraded; SET search_path = upgraded; ${dump}`);
  stage.open('old');
  const upgraded = (await cluster.connect('upgraded')).client;
  await cluster.workers(1, 'upgraded');
  const { messages, state } = await (await upgraded.latest('old')).result();

  expect(
    messages.filter(({ role, toolCalls }) => role === 'assistant' && !toolCalls).map(({ content }) => content),
  ).toEqual(['First.', 'Second.']);
  expect(resultsOf(messages).map(({ outcome, status }) => outcome ?? status)).toEqual([
    'success',
    'unknown',
    'success',
  ]);
  expect(state.done).toEqual(['old-done', 'old-safe']);
  expect(['done', 'unsafe', 'safe'].map((label) => starts(`old-${label}`).length)).toEqual([0, 0, 1]);
  expect((await upgraded.threads.read('old')).messages).toEqual(messages);
});
