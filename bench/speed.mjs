// node speed.mjs [scenario ...]   Writes results/<scenario>.json.
// Each contestant gets a process of its own; samples are taken in turn, rotating the order each round.
import { networkAttempts } from './offline.mjs';
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { entrants, load } from './contestants.mjs';
import { scriptedModel } from './model.mjs';
import { bigArgs, call, cpuMs, done, makeTools, median, output, range, save, steps } from './workloads.mjs';

const SAMPLE_TIMEOUT_MS = Number(process.env.SAMPLE_TIMEOUT_MS ?? 90_000);

// Warm CPU ms per run. Every run is checked: requests made, tools run, text received.
const warm = (makeScript, { tools = 1, stream = false, rounds = 9, warmupMs = 2000 } = {}) => ({
  rounds,
  async prepare(id) {
    const script = makeScript();
    const expectedCalls = script.flatMap((r) => r.calls ?? []).length;
    const expectedText = script.at(-1).text;
    const model = scriptedModel(script);
    const create = await load(id);
    let calls, streamed;
    const options = { tools: await makeTools(tools, async () => (calls++, output)), maxSteps: 1000 };
    const agent = create(model, options);
    async function runOnce() {
      model.count = calls = streamed = 0;
      const text = await agent.run({ prompt: 'go', stream, onText: (t) => (streamed += t.length) });
      assert(text === expectedText && calls === expectedCalls && model.count === script.length, `${id}: wrong run`);
      assert(!stream || streamed === expectedText.length, `${id}: lost deltas`);
    }
    async function batch(budgetMs) {
      const start = cpuMs();
      let runs = 0;
      do {
        await runOnce();
        runs++;
      } while (cpuMs() - start < budgetMs);
      return { cpuMs: (cpuMs() - start) / runs };
    }
    const first = await batch(warmupMs);
    // A run this slow warms itself and is too costly to repeat.
    return first.cpuMs > 10_000 ? async () => ({ ...first, last: true }) : () => batch(200);
  },
});

// One sample per fresh process.
const fresh = (rounds, measure) => ({ rounds, fresh: true, prepare: async (id) => () => measure(id) });

async function concurrent(id) {
  const runs = 1000;
  const [first] = steps(1);
  const model = scriptedModel((_, body) => (body.includes('"tool_call_id"') ? done : first));
  let execute = async () => output;
  const agent = (await load(id))(model, { tools: await makeTools(1, () => execute()), maxSteps: 10 });
  for (let i = 0; i < 20; i++) await agent.run({ prompt: 'go' });
  globalThis.gc();
  const before = process.memoryUsage();
  const gate = Promise.withResolvers();
  let waiting = 0,
    heldHeap,
    gcMs;
  execute = async () => {
    // hold every run inside its tool, so all are live at once
    if (++waiting === runs) {
      const start = cpuMs();
      globalThis.gc();
      gcMs = cpuMs() - start;
      heldHeap = process.memoryUsage().heapUsed;
      gate.resolve();
    }
    await gate.promise;
    return output;
  };
  const start = cpuMs();
  const texts = await Promise.all(range(runs, () => agent.run({ prompt: 'go' })));
  assert(texts.every((t) => t === 'done'));
  const peakRssMB = (process.resourceUsage().maxRSS * 1024) / 1e6;
  return {
    cpuMs: cpuMs() - start - gcMs,
    liveKBPerRun: (heldHeap - before.heapUsed) / runs / 1e3,
    peakRssMB,
    rssGrowthMB: peakRssMB - before.rss / 1e6,
  };
}

async function cold(id) {
  new Response(''); // load Node's own fetch classes first: every contestant needs them
  const [start, wall] = [cpuMs(), performance.now()];
  const create = await load(id);
  const tools = await makeTools(
    1,
    async () => output,
    entrants()
      .find((c) => c.id === id)
      .packages.includes('zod'),
  );
  const imported = cpuMs();
  assert.equal(await create(scriptedModel(steps(1)), { tools }).run({ prompt: 'go' }), 'done');
  return {
    cpuMs: cpuMs() - start,
    importMs: imported - start,
    firstRunMs: cpuMs() - imported,
    wallMs: performance.now() - wall,
  };
}

const scenarios = {
  short: warm(() => steps(1), { warmupMs: 4000 }),
  steps20: warm(() => steps(20), { warmupMs: 3000 }),
  steps200: warm(() => steps(200), { rounds: 5 }),
  parallel50: warm(() => [{ calls: range(50, (i) => call(i)) }, done]),
  tools500: warm(() => steps(1), { tools: 500 }),
  streamText: warm(() => [{ text: 'word '.repeat(2000), deltaSize: 5 }], { stream: true, rounds: 7 }),
  streamArgs100k: warm(() => bigArgs(100_000), { stream: true, rounds: 5, warmupMs: 1000 }),
  concurrent: fresh(3, concurrent),
  cold: fresh(15, cold),
};

// ---- Runner

function startWorker(name, id) {
  const child = fork(import.meta.filename, ['--worker', JSON.stringify({ name, id })], { execArgv: ['--expose-gc'] });
  return {
    stop: () => child.kill('SIGKILL'),
    sample: () =>
      new Promise((resolve) => {
        const timer = setTimeout(() => finish({ error: `over ${SAMPLE_TIMEOUT_MS} ms` }), SAMPLE_TIMEOUT_MS);
        const onExit = (code) => finish({ error: `exit ${code}` });
        const finish = (result) => {
          clearTimeout(timer);
          child.off('exit', onExit);
          resolve(result);
        };
        child.once('message', finish).once('exit', onExit).send('sample');
      }),
  };
}

async function measure(name) {
  const scenario = scenarios[name];
  const field = entrants(name).map(({ id }) => ({ id, samples: [] }));
  for (let round = 0; round < scenario.rounds; round++) {
    for (const entry of range(field.length, (i) => field[(i + round) % field.length])) {
      if (entry.finished) continue;
      entry.worker ??= startWorker(name, entry.id);
      const { error, last, ...sample } = await entry.worker.sample();
      if (error) entry.error = error;
      else entry.samples.push(sample);
      entry.finished = error || last || round === scenario.rounds - 1;
      if (entry.finished || scenario.fresh) entry.worker = void entry.worker.stop();
    }
  }
  return Object.fromEntries(
    field.map(({ id, samples, error }) => {
      const medians = Object.keys(samples[0] ?? {}).map((key) => [
        key,
        Number(median(samples.map((s) => s[key])).toPrecision(4)),
      ]);
      return [id, { median: Object.fromEntries(medians), error, samples }];
    }),
  );
}

if (process.argv[2] === '--worker') {
  const { name, id } = JSON.parse(process.argv[3]);
  let sample;
  process.on('message', async () => {
    sample ??= await scenarios[name].prepare(id);
    const result = await sample();
    assert.deepEqual(networkAttempts, []);
    process.send(result);
  });
} else {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(scenarios)) {
    const results = await measure(name);
    save(name, results);
    console.log(`\n${name}`);
    for (const [id, { median: m, error, samples }] of Object.entries(results)) {
      const ratio = m.cpuMs / results.floor?.median.cpuMs;
      console.log(
        ' ',
        id.padEnd(16),
        JSON.stringify(m),
        ratio ? `${ratio.toFixed(2)}x` : '',
        `n=${samples.length}`,
        error ?? '',
      );
    }
  }
}
