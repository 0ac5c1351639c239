// node growth.mjs   toolwright alone: each scenario at its usual size and at ten times that, and the
// heap over 50,000 runs. Writes results/growth.json.
import assert from 'node:assert/strict';
import v8 from 'node:v8';
import vm from 'node:vm';
import { scanToolkits } from 'toolwright';
import { toolkitOf } from './adapters/toolwright.mjs';
import { load } from './contestants.mjs';
import { scriptedModel } from './model.mjs';
import { bigArgs, call, done, makeTools, output, range, save, steps, timed } from './workloads.mjs';

v8.setFlagsFromString('--expose-gc');
const gc = vm.runInNewContext('gc');
const results = { growth: [] };

async function runner(script, { id = 'toolwright', tools = 1, stream = false } = {}) {
  const model = scriptedModel(script);
  const options = { tools: await makeTools(tools, async () => output, false), maxSteps: 10_000 };
  const agent = (await load(id))(model, options);
  return async () => {
    model.count = 0;
    assert.equal(await agent.run({ prompt: 'go', stream }), script.at(-1).text);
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

for (const [name, size, prepare] of SCENARIOS) {
  // These runs never reach the event loop, and what the last streams left is held until its next turn.
  await heapAfter(0);
  const [usual, tenfold] = await timed([await prepare(size), await prepare(10 * size)]);
  results.growth.push({ name, size, usual: usual.cpuMs, tenfold: tenfold.cpuMs });
  console.log(results.growth.at(-1));
}
save('growth', results);
