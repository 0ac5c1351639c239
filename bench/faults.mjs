// node faults.mjs [fault ...]   Runs each fault under default settings, buffered and streamed.
// Records what happened (results/faults.json, readable in results/faults.txt).
import { networkAttempts } from './offline.mjs';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { entrants, load } from './contestants.mjs';
import { scriptedModel } from './model.mjs';

const SECRET = 'FAKE-SECRET-123';
const HANG_MS = 3000;
const LOOP_CAP = 300;
const clip = (s, n = 330) => (s?.length > n ? `${s.slice(0, n)}… (${s.length} chars)` : s);
const done = () => ({ text: 'done' });
const call = (name, args, id = 'call_1') => ({ id, name, args });

const schemas = {
  count: z.object({ n: z.number() }),
  ping: z.object({}),
  search: z.object({ filter: z.object({ city: z.string() }) }),
  write: z.object({ path: z.string(), content: z.string() }),
};

function setUp(create, script, { execute = async (args) => `ok ${JSON.stringify(args)}`, threads } = {}) {
  const executed = [];
  const model = scriptedModel(script, { record: true });
  const tools = Object.entries(schemas).map(([name, schema]) => ({
    name,
    schema,
    description: name,
    jsonSchema: z.toJSONSchema(schema),
    execute: (args, signal) => (executed.push(`${name}(${JSON.stringify(args)})`), execute(args, signal)),
  }));
  return { model, executed, agent: create(model, { tools, threads }) };
}

async function outcomeOf(run, ms = 30_000) {
  const timer = new AbortController();
  const settled = run.then(
    (text) => `returned ${JSON.stringify(text)}`,
    (e) => `threw ${e?.constructor?.name}: ${clip(e?.message, 170)}`,
  );
  return Promise.race([settled, sleep(ms, 'pending', timer)]).finally(() => timer.abort());
}

// The chat-completions pairing rule: every call has an id and exactly one result, straight after it.
function historyProblems(messages) {
  const problems = new Set();
  let open = [];
  for (const m of [...messages, {}]) {
    if (m.role === 'tool') {
      const at = open.indexOf(m.tool_call_id);
      if (at < 0) problems.add('result without a call');
      else open.splice(at, 1);
      continue;
    }
    if (open.length) problems.add('call without a result');
    open = (m.tool_calls ?? []).map((c) => c.id);
    if (open.some((id) => !id)) problems.add('call without an id');
    if (new Set(open).size < open.length) problems.add('duplicate ids');
  }
  return [...problems];
}

const textOf = (content) => (typeof content === 'string' ? content : (JSON.stringify(content) ?? '(no content field)'));
const brief = (m) =>
  `${m.role}${m.tool_call_id ? `[${m.tool_call_id}]` : ''}: ${m.tool_calls?.map((c) => `${c.function.name}#${c.id}(${c.function.arguments})`).join(' ') ?? clip(textOf(m.content))}`;

// What the model was sent in its last request, after the opening prompt.
function observe({ model, executed }) {
  const { messages } = JSON.parse(model.lastBody);
  return { requests: model.count, executed, sent: messages.slice(1).map(brief), problems: historyProblems(messages) };
}

// One faulty reply, then a final answer.
const single = (reply, execute, inspect) => async (create, stream) => {
  const rig = setUp(create, [{ deltaSize: 4, ...reply }, done()], { execute });
  return {
    outcome: await outcomeOf(rig.agent.run({ prompt: 'go', stream })),
    ...observe(rig),
    ...inspect?.(rig.model),
  };
};
const badCall = (name, args, more) => single({ calls: [call(name, args)], ...more });
const returns = (make) => single({ calls: [call('ping', '{}')] }, async () => make());
const cutArgs = '{"path":"a.txt","content":"first half of the fi';

async function neverResolves(create, stream) {
  const rig = setUp(create, [{ calls: [call('ping', '{}')] }, done()], { execute: () => new Promise(() => {}) });
  const abort = new AbortController();
  const run = rig.agent.run({ prompt: 'go', stream, signal: abort.signal });
  const outcome = await outcomeOf(run, HANG_MS);
  abort.abort();
  return { outcome, afterAbort: await outcomeOf(run, 1000) };
}

// One call finishes, its sibling is aborted (and honours the signal); then the thread is used again.
async function abortThenContinue(create, stream) {
  const abort = new AbortController();
  const execute = async ({ n }, signal) => {
    if (n === 1) return 'side effect done';
    setTimeout(() => abort.abort(), 100);
    await sleep(500, null, { signal });
    return 'late';
  };
  const rig = setUp(create, [{ calls: [call('count', '{"n":1}'), call('count', '{"n":2}', 'call_2')] }, done()], {
    execute,
    threads: true,
  });
  const first = await outcomeOf(rig.agent.run({ prompt: 'first', stream, signal: abort.signal, threadId: 't' }));
  await sleep(600);
  const outcome = await outcomeOf(rig.agent.run({ prompt: 'second', stream, threadId: 't' }));
  return { first, outcome, ...observe(rig), sent: JSON.parse(rig.model.lastBody).messages.map(brief) };
}

// Runs A and B overlap on one thread; run C shows what was kept.
async function concurrentRuns(create, stream) {
  const script = (_, body) => {
    const { messages } = JSON.parse(body);
    const who = textOf(messages.findLast((m) => m.role === 'user').content).match(/[ABC]/)[0];
    if (who === 'C' || messages.at(-1).role === 'tool') return { text: `answer ${who}` };
    return { calls: [call('count', `{"n":${who === 'A' ? 1 : 2}}`, `call_${who}`)] };
  };
  const rig = setUp(create, script, { execute: ({ n }) => sleep(n * 150, `result ${n}`), threads: true });
  const run = (prompt) => outcomeOf(rig.agent.run({ prompt, stream, threadId: 't' }));
  const outcome = (await Promise.all([run('A'), run('B')])).join(' / ');
  await run('C');
  return { outcome, ...observe(rig), sent: JSON.parse(rig.model.lastBody).messages.map(brief) };
}

async function loopsForever(create, stream) {
  const rig = setUp(create, (i) =>
    i < LOOP_CAP ? { calls: [call('ping', '{}', `call_${i}`)] } : { text: 'stopped by the harness' },
  );
  return { outcome: await outcomeOf(rig.agent.run({ prompt: 'go', stream })), requests: rig.model.count };
}

const faults = {
  control: badCall('count', '{"n":5}'),
  malformedJson: badCall('count', '{"n": 5,, }'),
  emptyArgs: badCall('ping', ''),
  numberAsString: badCall('count', '{"n":"5"}'),
  objectAsString: badCall('search', JSON.stringify({ filter: '{"city":"Oslo"}' })),
  unknownTool: badCall('cuont', '{"n":5}'),
  duplicateIds: single({ calls: [call('count', '{"n":1}'), call('count', '{"n":2}')] }),
  missingIds: single({
    calls: [
      { name: 'count', args: '{"n":1}' },
      { name: 'count', args: '{"n":2}' },
    ],
  }),
  extraArgument: badCall('count', '{"n":5,"dryRun":true}'),
  cutByLength: badCall('write', cutArgs, { finish: 'length' }),
  streamCut: Object.assign(badCall('write', cutArgs, { cut: true }), { streamOnly: true }),
  throwsSecret: single(
    { calls: [call('ping', '{}')] },
    async () => {
      throw new Error(`login failed, password=${SECRET}`);
    },
    (model) => ({ leaked: model.bodies.some((body) => body.includes(SECRET)) }),
  ),
  returnsUndefined: returns(() => undefined),
  returnsBigInt: returns(() => ({ id: 10n })),
  returnsMap: returns(() => new Map([['a', 1]])),
  returnsCircular: returns(() => {
    const o = { a: 1 };
    return Object.assign(o, { self: o });
  }),
  returns20MB: returns(() => 'x'.repeat(20e6)),
  neverResolves,
  abortThenContinue: Object.assign(abortThenContinue, { needsThreads: true }),
  concurrentRuns: Object.assign(concurrentRuns, { needsThreads: true }),
  loopsForever,
  reasoningContent: single({ reasoning: 'my reasoning', calls: [call('ping', '{}')] }, undefined, (model) => ({
    sentBack: JSON.parse(model.lastBody).messages.some((m) => m.reasoning_content === 'my reasoning'),
  })),
};

if (process.argv[2] === '--worker') {
  const [id, ...names] = process.argv.slice(3);
  const { threads } = entrants('faults').find((c) => c.id === id);
  const create = await load(id);
  const results = {};
  let unhandled;
  process.on('unhandledRejection', (e) => unhandled.push(clip(String(e), 120))); // would end a default Node process
  for (const name of names.filter((n) => threads || !faults[n].needsThreads)) {
    for (const stream of faults[name].streamOnly ? [true] : [false, true]) {
      unhandled = [];
      const seen = await faults[name](create, stream);
      await sleep(20);
      (results[name] ??= {})[stream ? 'streamed' : 'buffered'] = {
        ...seen,
        unhandled,
        network: networkAttempts.splice(0),
      };
    }
  }
  process.send(results, () => process.exit());
} else {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(faults);
  const all = {};
  for (const { id } of entrants('faults').filter((c) => c.id !== 'toolwright-dto')) {
    const child = fork(import.meta.filename, ['--worker', id, ...names], {
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const [message] = await Promise.race([once(child, 'message'), once(child, 'close')]);
    if (typeof message !== 'object') throw new Error(`${id}: worker exited with ${message}`);
    all[id] = message;
  }
  const show = (seen) => JSON.stringify(seen, (_, v) => (Array.isArray(v) && !v.length ? undefined : v));
  const text = names
    .map((name) =>
      [
        `\n## ${name}`,
        ...Object.entries(all).flatMap(([id, { [name]: modes = {} }]) =>
          modes.buffered && show(modes.buffered) === show(modes.streamed)
            ? `${id} (both): ${show(modes.buffered)}`
            : Object.entries(modes).map(([mode, seen]) => `${id} (${mode}): ${show(seen)}`),
        ),
      ].join('\n'),
    )
    .join('\n');
  console.log(text);
  if (process.argv.length === 2) {
    fs.mkdirSync(new URL('results', import.meta.url), { recursive: true });
    fs.writeFileSync(new URL('results/faults.json', import.meta.url), JSON.stringify(all, null, 1));
    fs.writeFileSync(new URL('results/faults.txt', import.meta.url), text);
  }
}
