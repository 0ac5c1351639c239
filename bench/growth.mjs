// node growth.mjs   toolwright alone: each scenario at its usual size and at ten times that, stored turns, and the
// heap over 50,000 runs. Writes results/growth.json. It starts a PostgreSQL of its own on loopback.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import v8 from 'node:v8';
import vm from 'node:vm';
import { scanToolkits } from 'toolwright';
import { openPostgres } from 'toolwright/postgres';
import { openSqlite } from 'toolwright/sqlite';
import { toolkitOf } from './adapters/toolwright.mjs';
import { load } from './contestants.mjs';
import { scriptedModel } from './model.mjs';
import { bigArgs, call, cpuMs, done, makeTools, median, output, range, save, steps } from './workloads.mjs';

v8.setFlagsFromString('--expose-gc');
const gc = vm.runInNewContext('gc');
const results = { growth: [], turns: [] };

/** For each job, the median CPU and wall time of one run. Batches are taken in turn, since the machine's speed drifts. */
async function timed(...jobs) {
  const batches = jobs.map(() => []);
  for (let round = 0; round < 7; round++) {
    for (const [index, job] of jobs.entries()) {
      const [cpu, wall] = [cpuMs(), performance.now()];
      let runs = 0;
      for (; runs === 0 || performance.now() - wall < 400; runs++) await job();
      if (round >= 2) batches[index].push({ cpu: (cpuMs() - cpu) / runs, wall: (performance.now() - wall) / runs });
    }
  }
  return batches.map((list) => ({
    cpuMs: median(list.map(({ cpu }) => cpu)),
    wallMs: median(list.map(({ wall }) => wall)),
  }));
}

async function runner(script, { id = 'toolwright', tools = 1, stream = false, threads } = {}) {
  const model = scriptedModel(script);
  const options = { tools: await makeTools(tools, async () => output, false), maxSteps: 10_000, threads };
  const agent = (await load(id))(model, options);
  return async (threadId) => {
    model.count = 0;
    assert.equal(await agent.run({ prompt: 'go', stream, threadId }), script.at(-1).text);
  };
}

const scanner = async (count, variant) => {
  const toolkits = (await makeTools(count, () => output, false)).map((tool) => toolkitOf(tool, variant));
  return () => assert.equal(scanToolkits(toolkits).definitions().length, count);
};

const SCENARIOS = [
  ['Steps', 200, (size) => runner(steps(size))],
  ['Steps, in the hand-written loop', 200, (size) => runner(steps(size), { id: 'floor' })],
  ['Parallel calls', 50, (size) => runner([{ calls: range(size, (index) => call(index)) }, done])],
  ['Tools', 500, (size) => runner(steps(1), { tools: size })],
  ['Text deltas', 2000, (size) => runner([{ text: 'word '.repeat(size), deltaSize: 5 }], { stream: true })],
  ['Bytes of streamed arguments', 100_000, (size) => runner(bigArgs(size), { stream: true })],
  ['Scanning `@Arg` tools', 1000, (size) => scanner(size)],
  ['Scanning DTO tools', 1000, (size) => scanner(size, 'dto')],
];

const once = await runner(steps(1));
const heapAfter = async (runs) => {
  for (let run = 0; run < runs; run++) await once();
  await new Promise(setImmediate);
  gc();
  return process.memoryUsage().heapUsed / 1e6;
};
results.heapMB = [await heapAfter(5000)];
while (results.heapMB.length <= 5) results.heapMB.push(await heapAfter(10_000));
console.log('Heap in MB after the warm-up and each 10,000 runs:', results.heapMB.map((mb) => mb.toFixed(2)).join(' '));
assert(results.heapMB.at(-1) - results.heapMB[0] < 1, 'The heap grew by over 20 bytes a run.');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'toolwright-bench-'));
fs.chmodSync(folder, 0o755);
const postgres = (...args) =>
  execFileSync(path.join(import.meta.dirname, '../.ci/postgres'), args, { encoding: 'utf8' }).trim();
try {
  const url = postgres('start', path.join(folder, 'postgres'), process.env.BENCH_POSTGRES_PORT ?? '54329');
  const databases = { SQLite: await openSqlite(path.join(folder, 'bench.db')), PostgreSQL: await openPostgres(url) };
  for (const [name, { threads, close }] of Object.entries(databases)) {
    for (const size of [1, 10]) {
      const turn = await runner(steps(size), { threads });
      results.turns.push({ name, size, ...(await timed(() => turn(crypto.randomUUID())))[0] });
      console.log(results.turns.at(-1));
    }
    await close();
  }
} finally {
  postgres('stop', path.join(folder, 'postgres'));
  fs.rmSync(folder, { recursive: true });
}

for (const [name, size, prepare] of SCENARIOS) {
  const [usual, tenfold] = await timed(await prepare(size), await prepare(10 * size));
  results.growth.push({ name, size, usual: usual.cpuMs, tenfold: tenfold.cpuMs });
  console.log(results.growth.at(-1));
}
save('growth', results);
