import { join } from 'node:path';
import {
  createAgent,
  InMemoryStore,
  InMemoryThreads,
  LeaseLostError,
  ModelError,
  StepLimitError,
  StorageError,
  ToolException,
  ToolInputError,
  UsageError,
} from 'toolwright';
import { createClient, createWorker } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, expectValidHistory, resultsOf } from '../support/history';
import { queryPostgres } from '../support/postgres';
import { calls, collect, rejection } from '../support/script';
import { Total } from './support/agent';
import { eventually, historiesOf, listen, script, shownText, startCluster } from './support/cluster';

jest.setTimeout(180_000);

let cluster, stage, agent, client, options, strict, temporal;
beforeAll(async () => {
  cluster = await startCluster();
  ({ stage } = cluster);
  ({ agent, client, options } = await cluster.connect());
  strict = (await cluster.connect('strict')).client;
  temporal = await cluster.temporal();
  await Promise.all([cluster.workers(2), cluster.workers(1, 'strict')]);
});
afterAll(() => cluster?.stop());

const work = (label, gate?) => ['work', { label, gate }];
const starts = (label) => stage.notes('start', label);
const query = (sql) => queryPostgres(cluster.url, sql);
const historyOf = async (run) => (await historiesOf(temporal, await cluster.workflowOf(run)))[0].text;
/** Expects a value as it is, but for the ids and times of its messages, which differ between two threads. */
function restamped(value) {
  if (Array.isArray(value)) return value.map(restamped);
  if (value?.constructor?.name !== 'Object') return value;
  const isStamp = (key) => value.role && (key === 'id' || key === 'createdAt');
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [key, isStamp(key) ? expect.any(String) : restamped(part)]),
  );
}
const acme = { context: { tenant: 'acme' } };

describe('a run on the workers', () => {
  const input = script(
    { text: 'Let me see. ', reasoning: 'Hm.', usage: { inputTokens: 7 }, ...calls(work('same')) },
    'It is done.',
  );
  const joined = (events) =>
    events.reduce((list, event) => {
      if (event.type !== 'text' || list.at(-1)?.type !== 'text') return [...list, event];
      return [...list.slice(0, -1), { type: 'text', text: list.at(-1).text + event.text }];
    }, []);

  test('streams what a run in one process streams', async () => {
    const local = await collect(agent.stream(input, { threadId: 'local', state: { topic: 'a' } }));
    const remote = await collect(client.stream(input, { threadId: 'remote', state: { topic: 'a' } }));

    expect(local.map(({ type }) => type)).toContain('progress');
    expect(joined(remote)).toEqual(restamped(joined(local)));
  });

  test('tells each progress event of a burst once and in order, though writes fail or lose their answers', async () => {
    // Of three writes, the first is refused, and the second is made but seems to fail.
    await cluster.workers(1, 'flaky');
    const flaky = (await cluster.connect('flaky')).client;
    const events = await collect(flaky.stream(script(calls(['report', { count: 2500 }]), 'One two three.')));

    expect(events.flatMap(({ type, data }) => (type === 'progress' ? data : []))).toEqual([...Array(2500).keys()]);
    expect(joined(events).slice(-3, -1)).toMatchObject([{ type: 'tool_result' }, { text: 'One two three.' }]);
    expect(stage.notes('fault', 'events').length).toBeGreaterThanOrEqual(8);
  });

  test('gives invoke and its callbacks the same as well, from buffered requests', async () => {
    const [local, remote] = [[], []];
    const expected = await agent.invoke(input, { callbacks: [(event) => local.push(event)] });

    expect(await client.invoke(input, { callbacks: [(event) => remote.push(event)] })).toEqual(expected);
    expect(remote).toEqual(local);
    await client.invoke(script({ label: 'buffered', text: 'Hi.' }));
    expect(stage.notes('model', 'buffered')).toMatchObject([{ isStreamed: false }]);
  });

  test('passes context, tags and metadata, keeps them from Temporal, and erases them at the end', async () => {
    const given = {
      context: { token: 'top-secret\u0000' },
      tags: ['beta'],
      metadata: { trace: 1 },
      threadId: 'private-chat',
    };
    const run = await client.start(script(calls('inspect')), given);
    const { output, stopReason } = await run.result();

    expect([stopReason, JSON.parse(output)]).toEqual(['direct', given]);
    expect(await historyOf(run)).toContain(run.id);
    expect(await historyOf(run)).not.toMatch(/top-secret|private-chat|inspect/);
    expect(JSON.stringify(await query('SELECT * FROM toolwright_runs'))).not.toContain('top-secret');
  });

  test('takes the messages of a thread one at a time, in order of arrival', async () => {
    const labels = Array.from({ length: 8 }, (_, index) => `order-${index}`);
    const results = await Promise.all(
      labels.map((label) => client.invoke(script(calls(work(label)), label), { threadId: 'order' })),
    );

    expect(results.map(({ state }) => state.done)).toEqual(labels.map((_, index) => labels.slice(0, index + 1)));
    expectValidHistory(results.at(-1).messages);
  });

  test('shares its thread with runs in one process, each in its turn', async () => {
    const isWaitedFor = () =>
      eventually(
        async () => (await query(`SELECT next_token FROM toolwright_threads WHERE id = '"mixed"'`))[0].next_token,
      );
    const remote = client.invoke(script(calls(work('far', 'far')), 'Far.'), { threadId: 'mixed' });
    await cluster.noted('start', 'far');
    const local = agent.invoke(script(calls(work('near', 'near')), 'Near.'), { threadId: 'mixed' });
    await isWaitedFor();
    stage.open('far');
    await cluster.noted('start', 'near');
    const last = client.invoke(script(calls(work('last')), 'Last.'), { threadId: 'mixed' });
    await isWaitedFor();
    stage.open('near');

    const results = await Promise.all([remote, local, last]);
    expect(results.map(({ state }) => state.done)).toEqual([['far'], ['far', 'near'], ['far', 'near', 'last']]);
  });

  test('spreads parallel calls over the workers, and keeps their results in call order', async () => {
    const labels = Array.from({ length: 40 }, (_, index) => `spread-${index}`);
    const running = client.invoke(script(calls(...labels.map((label) => work(label, 'spread'))), 'Done.'));
    const notes = await Promise.all(labels.map((label) => cluster.noted('start', label)));
    stage.open('spread');

    expect(new Set(notes.map(({ pid }) => pid)).size).toBe(2);
    expect((await running).state.done).toEqual(labels);
  });

  test('keeps to maxConcurrency, and gives structured output as an instance', async () => {
    const run = await strict.start(
      script(calls(work('one', 'limit'), work('two', 'limit'), work('three')), '{"total":"3"}'),
      acme,
    );
    await Promise.all([cluster.noted('start', 'one'), cluster.noted('start', 'two')]);
    const { raw } = await temporal.workflow.getHandle(await cluster.workflowOf(run)).describe();
    expect([raw.pendingActivities.length, starts('three')]).toEqual([2, []]);
    stage.open('limit');

    expect((await run.result()).structured).toStrictEqual(Object.assign(new Total(), { total: 3 }));
  });

  test('goes through the middleware of the worker, with the context as an instance of its schema', async () => {
    const { messages, usage } = await strict.invoke(script(calls(work('wrapped')), '{"total":1}'), acme);

    expect(resultsOf(messages)).toMatchObject([{ artifact: true }]);
    expect(usage.outputTokens).toBe(22);
  });

  test('gives a message that is sent again after later ones the answer that it got then', async () => {
    const first = await client.invoke(script('First.'), { threadId: 'again', messageId: 'm1' });
    await client.invoke(script('Second.'), { threadId: 'again', messageId: 'm2' });

    expect(await collect(client.stream(script('First.'), { threadId: 'again', messageId: 'm1' }))).toEqual([
      { type: 'done', result: first },
    ]);
    expect((await agent.threads.read('again')).messages).toHaveLength(4);
  });

  test('without a threadId takes a whole history, cannot pause, and is in no list of threads', async () => {
    const before = await agent.threads.list();
    const history = [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Hello' },
      { role: 'user', content: script(calls(['pay', { label: 'unasked' }]), calls('inspect')) },
    ];
    const { messages, output } = await client.invoke({ messages: history });

    expect(messages.slice(0, 3)).toEqual(history);
    expect(contentsOf(messages)[0]).toContain('nobody can be asked');
    expect(JSON.parse(output).threadId).toBeNull();
    expect(starts('unasked')).toEqual([]);
    expect(await agent.threads.list()).toEqual(before);
  });
});

describe('approvals', () => {
  test('hold no workflow, survive a wrong decision, and resume as a stream', async () => {
    const input = script(calls(['pay', { label: 'draft' }]), 'Paid.');
    const run = await client.start(input, { threadId: 'pay' });
    const paused = await run.result();
    expect(paused).toEqual(restamped(await agent.invoke(input, { threadId: 'pay-local' })));
    const workflow = temporal.workflow.getHandle(await cluster.workflowOf(run));
    await eventually(async () => (await workflow.describe()).status.name === 'COMPLETED');

    const [{ id }] = paused.pending;
    expect(await rejection(client.resume('pay', { decisions: { other: { approve: true } } }))).toBeInstanceOf(
      UsageError,
    );
    const invalid = await rejection(client.resume('pay', { decisions: { [id]: { approve: true, args: {} } } }));
    expect(invalid).toBeInstanceOf(ToolInputError);
    expect((await agent.threads.read('pay')).status).toBe('approval');

    const events = await collect(
      client.streamResume('pay', { decisions: { [id]: { approve: true, args: { label: 'final' } } } }),
    );
    expect(events.map(({ type }) => type)).toEqual(['progress', 'tool_result', 'text', 'done']);
    expect(events.at(-1).result.state.done).toEqual(['final']);
    expect(await run.result()).toEqual(paused);
  });

  test('a message and a decision are written once when their step fails right after the write', async () => {
    await query(`
      CREATE SEQUENCE beginnings;
      CREATE FUNCTION stumble() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN IF nextval(''beginnings'') % 2 = 1 THEN RAISE ''stumbled''; END IF; RETURN NEW; END';
      CREATE TRIGGER stumble BEFORE UPDATE OF turn ON toolwright_runs
        FOR EACH ROW WHEN (NEW.address LIKE '%stumble%') EXECUTE FUNCTION stumble()`);
    const { pending } = await client.invoke(script(calls(['pay', { label: 'stumble' }]), 'Paid.'), {
      threadId: 'stumble',
    });
    const { messages } = await client.resume('stumble', { decisions: { [pending[0].id]: { approve: true } } });

    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant']);
    expect(await query('SELECT last_value FROM beginnings')).toEqual([{ last_value: '4' }]);
  });

  test('resuming a thread that does not exist says so', async () => {
    expect((await rejection(client.resume('nowhere'))).message).toContain('There is no thread "nowhere"');
  });
});

describe('attaching', () => {
  test('another client catches up on a run whose own client has gone, and then follows it', async () => {
    const first = (await cluster.connect()).client;
    const input = script(calls(work('attach')), { label: 'attach', gate: 'attach', text: 'Half and half.' });
    const { id, events } = await first.start(input, { threadId: 'attach' });
    const cut = listen(events());
    await eventually(() => shownText(cut.events) === 'Half ');
    const closed = rejection(cut.ended);
    await first.close();
    expect((await closed).message).toContain('The client was closed');

    const second = listen((await client.attach(` ${id.toUpperCase()}`)).events());
    await eventually(() => second.events.length === cut.events.length);
    expect(second.events).toEqual(cut.events);
    stage.open('attach');

    expect((await second.ended).output).toBe('Half and half.');
    expect(shownText(second.events)).toBe('Half and half.');
    expect(shownText(await collect((await client.latest('attach')).events()))).toBe('Half and half.');
  });

  test('reaches only the scope and the agent that the run belongs to', async () => {
    const other = { context: { tenant: 'other' } };
    const held = await strict.start(script(calls(work('acme', 'acme')), '{"total":1}'), {
      threadId: 'shared',
      ...acme,
    });
    const free = await strict.start(script('{"total":2}'), { threadId: 'shared', ...other });

    expect((await free.result()).messages).toHaveLength(2);
    expect(await cluster.workflowOf(free)).not.toBe(await cluster.workflowOf(held));
    expect(await strict.attach(held.id, other)).toBeNull();
    expect(await client.attach(held.id)).toBeNull();
    expect(await strict.attach('\u0000', acme)).toBeNull();
    expect(await rejection(strict.attach(held.id))).toBeInstanceOf(UsageError);
    expect((await strict.latest('shared', acme)).id).toBe(held.id);
    stage.open('acme');
    expect((await (await strict.attach(held.id, acme)).result()).structured.total).toBe(1);
  });

  test('a client without the scope of its workers is refused', async () => {
    const unscoped = (await cluster.connect('strict', { scope: undefined })).client;
    const error = await rejection(unscoped.invoke(script('{"total":1}'), { threadId: 'unscoped', ...acme }));

    expect(error.message).toContain('different scopes');
    expect(await agent.threads.read('unscoped')).toBeNull();
  });
});

describe('cancelling', () => {
  test.each([
    ['cancel', (run) => run.cancel()],
    ['workflow', async (run) => temporal.workflow.getHandle(await cluster.workflowOf(run)).cancel()],
  ])(
    'through %s aborts the tool and closes its call, and the next message does not revive it',
    async (name, cancel) => {
      const run = await client.start(script(calls(work(name, 'never')), calls(work(`${name}-next`))), {
        threadId: name,
      });
      await cluster.noted('start', name);
      await cancel(run);

      expect((await rejection(run.result())).name).toBe('AbortError');
      await cluster.noted('abort', name);
      expect((await agent.threads.read(name)).status).toBe('cancelled');
      const { messages } = await client.invoke(script('Hello.'), { threadId: name });
      expect(resultsOf(messages)).toMatchObject([{ outcome: 'unknown' }]);
      expect(starts(`${name}-next`)).toEqual([]);
      expect(await run.cancel()).toBe(false);
    },
  );

  test('a run that waits for its turn leaves no trace, and the one before it goes on', async () => {
    const first = await client.start(script(calls(work('ahead', 'ahead')), 'First.'), { threadId: 'waiting' });
    const second = await client.start(script('Never.'), { threadId: 'waiting' });
    await second.cancel();
    expect((await rejection(second.result())).name).toBe('AbortError');
    stage.open('ahead');

    expect((await first.result()).output).toBe('First.');
    expect((await client.invoke(script('Third.'), { threadId: 'waiting' })).messages).toHaveLength(6);
  });

  test('no method starts once cancel has resolved', async () => {
    const run = await client.start(script(calls(['guarded', { label: 'late' }])), { threadId: 'late' });
    await cluster.noted('authorize', 'late');
    await run.cancel();
    stage.open('late');
    await rejection(run.result());

    expect(contentsOf((await agent.threads.read('late')).messages)).toEqual([
      'The call was not run: the run stopped first.',
    ]);
    expect(starts('late')).toEqual([]);
  });

  test('a signal or a reader that leaves cancels the run, but not when it is attached', async () => {
    const isCancelled = (threadId) =>
      eventually(async () => (await agent.threads.read(threadId))?.status === 'cancelled');
    const waits = (label) => script({ label, gate: label, text: 'Wait for it.' });
    const controller = new AbortController();
    const aborted = rejection(client.invoke(waits('signal'), { threadId: 'signal', signal: controller.signal }));
    await cluster.noted('model', 'signal');
    controller.abort('enough');
    expect(await aborted).toBe('enough');
    await isCancelled('signal');

    for await (const event of client.stream(waits('reader'), { threadId: 'reader' })) if (event) break;
    await isCancelled('reader');

    const run = await client.start(waits('watcher'));
    for await (const event of run.events()) if (event) break;
    stage.open('watcher');
    expect((await run.result()).output).toBe('Wait for it.');
  });

  test('deleting a thread ends its run, and removes the run with its events', async () => {
    const run = await client.start(script(calls(work('deleted', 'never'))), { threadId: 'deleted' });
    const events = () => query(`SELECT 1 FROM toolwright_run_events WHERE run = '${run.id}'`);
    await eventually(async () => (await events()).length > 0);
    await agent.threads.delete('deleted');

    expect(await rejection(run.result())).toBeInstanceOf(LeaseLostError);
    await cluster.noted('abort', 'deleted');
    expect([await client.attach(run.id), await events()]).toEqual([null, []]);
  });
});

describe('errors', () => {
  test("a tool's unhandled error fails the run once, after its siblings, and only the client gets its text", async () => {
    const run = await client.start(
      script(calls(['fail', { label: 'once' }], work('sibling', 'sibling')), 'Recovered.'),
      { threadId: 'fail' },
    );
    await Promise.all([cluster.noted('start', 'once'), cluster.noted('start', 'sibling')]);
    await eventually(
      async () => (await query(`SELECT failure FROM toolwright_runs WHERE id = '${run.id}'`))[0].failure,
    );
    stage.open('sibling');
    const error = await rejection(run.result());

    expect(error).toMatchObject({ name: 'TypeError', message: 'The password is hunter2.', code: 'E_LOGIN' });
    expect(error.stack).toContain('Workshop.fail');
    const thread = await agent.threads.read('fail');
    expect(thread).toMatchObject({ status: 'failed', state: { done: ['sibling'] } });
    expect(JSON.stringify(thread) + (await historyOf(run))).not.toContain('hunter2');
    expect(JSON.stringify(await query('SELECT * FROM toolwright_runs'))).not.toContain('sk-private');
    expect((await client.resume('fail')).output).toBe('Recovered.');
    expect(starts('once')).toHaveLength(1);
  });

  test('of two calls that fail, the earlier gives the error, and a ModelError from a tool is not retried', async () => {
    const input = script(
      calls(['fail', { label: 'expected', kind: 'expected' }], ['fail', { label: 'inner', kind: 'model' }]),
    );

    expect(await rejection(client.invoke(input))).toBeInstanceOf(ToolException);
    expect(starts('inner')).toHaveLength(1);
  });

  test('our errors arrive as their own classes, with their fields', async () => {
    const limit = await rejection(strict.invoke(script({ ...calls(work('loop')), times: 9 }), acme));
    expect(limit).toBeInstanceOf(StepLimitError);
    expect(resultsOf(limit.messages)).toHaveLength(3);
    expect(Object.keys(limit)).not.toContain('messages');

    const input = await rejection(strict.invoke(script(calls(['fill', { size: 'big' }])), acme));
    expect(input).toBeInstanceOf(ToolInputError);
    expect(input).toMatchObject({ toolName: 'fill', problems: [{ path: 'size' }] });
  });

  test('an outage of the provider is retried with back-off, and the text is not doubled', async () => {
    const events = await collect(client.stream(script({ label: 'outage', outages: 2, text: 'Back at last.' })));

    expect(shownText(events)).toBe('Back at last.');
    const [first, second, third] = stage.notes('model', 'outage').map(({ time }) => time);
    expect(second - first).toBeGreaterThanOrEqual(200);
    expect(third - second).toBeGreaterThanOrEqual(400);
  });

  test.each([
    ['retryable', false, 3],
    ['final', true, 1],
  ])(
    'a %s error of the provider fails the run after the attempts that it is worth',
    async (label, isFinal, attempts) => {
      const error = await rejection(
        client.invoke(script({ label, isFinal, outages: 9, text: 'No.' }), { threadId: label }),
      );

      expect(error).toBeInstanceOf(ModelError);
      expect(error).toMatchObject({ provider: 'actor', status: 503, retryable: !isFinal });
      expect(stage.notes('model', label)).toHaveLength(attempts);
      expect((await agent.threads.read(label)).status).toBe('failed');
    },
  );

  test('a step that is interrupted again and again fails the run', async () => {
    const run = await client.start(script({ label: 'poison', gate: 'poison', outages: 1, text: 'No.' }), {
      threadId: 'poison',
    });
    await cluster.noted('model', 'poison');
    const { runId } = await temporal.workflow.getHandle(await cluster.workflowOf(run)).describe();
    await query(`UPDATE toolwright_runs SET retries = '{"${runId}/1": 12}' WHERE id = '${run.id}'`);
    stage.open('poison');

    expect((await rejection(run.result())).message).toContain('interrupted 13 times');
    expect((await agent.threads.read('poison')).status).toBe('failed');
  });

  test.each([
    [{ context: { since: new Date() } }, 'the context must be JSON, but context.since is an instance of Date'],
    [{ context: { user: { load() {} } } }, 'context.user.load is a function'],
    [{ metadata: { size: 1n } }, 'metadata.size is a bigint'],
    [{ state: { seen: new Set() } }, 'state.seen is an instance of Set'],
    [{ approve: () => true }, 'An approve function cannot be sent'],
    [{ store: new InMemoryStore() }, 'A store cannot be sent'],
    [{ request: { headers: {} } }, 'A request cannot be sent'],
    [{ model: scriptedModel([]) }, 'A model cannot be sent'],
    [{ threadID: 'chat' }, 'there is no option "threadID"'],
    [{ threadId: ' ' }, 'A threadId must be a string'],
    [{ messageId: 5 }, 'messageId must be a string'],
  ])('what cannot reach a worker is refused before it is sent (%#)', async (given, text) => {
    const error = await rejection(client.invoke(script('Never.'), { threadId: 'refused', ...given }));

    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(text);
    expect(await client.latest('refused')).toBeNull();
  });
});

describe('wrapRun', () => {
  test('wraps invoke and start in the client, and can refuse or change them', async () => {
    const seen = [];
    const wrapRun = async (request, next) => {
      if (request.options.context.isBanned) throw new Error('Banned.');
      const result = await next({ ...request, options: { ...request.options, tags: ['wrapped'] } });
      seen.push(JSON.parse(result.output).tags);
      return { ...result, output: 'Changed.' };
    };
    const wrapped = (await cluster.connect('plain', { middleware: [{ wrapRun }] })).client;
    const input = script(calls('inspect'));

    expect((await wrapped.invoke(input, { context: {} })).output).toBe('Changed.');
    expect((await rejection(wrapped.start(input, { context: { isBanned: true } }))).message).toBe('Banned.');
    await wrapped.start(input, { context: {} });
    await eventually(() => seen.length === 2);
    expect(seen).toEqual([['wrapped'], ['wrapped']]);
  });
});

describe('setting up', () => {
  test('wrong options are all named', async () => {
    const error = await rejection(createWorker(agent, { postgres: 'agent.db', adress: 'x' } as any));

    expect(error.message.split('\n')).toEqual([
      'createWorker: taskQueue must be a text that is not empty.',
      expect.stringContaining('postgres must be a URL'),
      expect.stringContaining('there is no option "adress"'),
    ]);
  });

  test.each([undefined, new InMemoryThreads()])(
    'threads that are not in that database are refused (%#)',
    async (threads) => {
      const error = await rejection(createClient(createAgent({ model: scriptedModel([]), threads }), options));

      expect(error.message).toContain('must be in the database that `postgres` names');
    },
  );

  test('tables of a newer format are refused', async () => {
    await query('UPDATE toolwright_runs_format SET version = 3');
    const error = await rejection(createClient(agent, options)).finally(() =>
      query('UPDATE toolwright_runs_format SET version = 2'),
    );

    expect(error).toBeInstanceOf(StorageError);
    expect(error.message).toContain('format 3');
  });

  test('old runs are removed with their temporary threads, and a shutdown waits no longer than its grace', async () => {
    const brief = await cluster.connect('brief');
    const [worker] = await cluster.workers(1, 'brief');
    const runs = [
      await brief.client.start(script('Gone.')),
      await brief.client.start(script('Kept.'), { threadId: 'kept' }),
    ];
    const temporary = () => query(`SELECT 1 FROM toolwright_threads WHERE id = '"${runs[0].id}"'`);
    await eventually(async () => (await temporary()).length === 1);

    for (const { id } of runs) await eventually(async () => (await brief.client.attach(id)) === null);
    expect(await temporary()).toEqual([]);
    expect((await agent.threads.read('kept')).messages).toHaveLength(2);

    await brief.client.start(script(calls(work('endless', 'never'))));
    await cluster.noted('start', 'endless');
    expect(await worker.end('SIGTERM')).toBe(0);
    expect(stage.notes('abort', 'endless')).toHaveLength(1);
  });
});

test('the sample runs on a worker', async () => {
  const sample = (name) => cluster.launch(join(__dirname, '../../samples/temporal', name));
  const [worker, caller] = [sample('worker.ts'), sample('client.ts')];

  expect([await caller.exited, caller.stderr]).toEqual([0, '']);
  expect(caller.stdout).toMatch(/Waiting for approval: refund_order .*\n(.*\n)*.*Refunded order 1042/);
  expect(caller.stdout).toContain(`worker ${worker.pid}`);
  expect(await worker.end('SIGTERM')).toBe(0);
});

test('a client loads none of the packages of a worker', async () => {
  const probe = cluster.launch(join(__dirname, 'support/loaded-packages.ts'));
  await probe.exited;
  expect(probe.stdout.trim().split(' ')).toContain('client');
  expect(probe.stdout).not.toMatch(/worker|workflow|activity|core-bridge/);
});
