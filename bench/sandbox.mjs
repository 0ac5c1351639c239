// node bench/sandbox.mjs   The CPU of a warm calculation, a warm script and a call inside a script, in this process
// and its children together. It needs Linux and `npm run build`. Writes results/sandbox.json, and fails past a target.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { cpuMs, median, save } from './workloads.mjs';

const require = createRequire(new URL('../', import.meta.url));
const { createAgent, createTool, InMemoryThreads, scanToolkits } = require('toolwright');
const { scriptedModel } = require('toolwright/testing');
const { CalculatorToolkit, CodeToolkit } = require('toolwright/toolkits');

/** This process, its living children and those that have ended. The kernel counts the children in ticks of 10 ms. */
function allCpuMs() {
  const ticks = (pid, from) => {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return Number(fields[from]) + Number(fields[from + 1]);
  };
  const children = fs.readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return cpuMs() + 10 * children.reduce((sum, pid) => sum + ticks(pid, 11), ticks('self', 13));
}

async function cost(job, runs) {
  const start = allCpuMs();
  for (let run = 0; run < runs; run++) await job();
  return (allCpuMs() - start) / runs;
}

const results = [];
async function measure(name, job, { targetMs, runs = 100, per = 1 }) {
  const firstMs = await cost(job, 1);
  const batches = [];
  while (batches.length < 5) batches.push((await cost(job, runs)) / per);
  results.push({ name, firstMs, cpuMs: median(batches), worstBatchMs: Math.max(...batches), targetMs });
}

const tools = scanToolkits([CalculatorToolkit, CodeToolkit]);
const gives = (name, args, value) => async () => assert.equal(await tools.get(name).invoke(args), value);
await measure('1 + 1, calculator', gives('calculate', { expression: '1 + 1' }, '2'), { targetMs: 20 });
await measure('Units, calculator', gives('calculate', { expression: '5 inch to cm' }, '12.7 cm'), { targetMs: 20 });
await measure('1 + 1, script', gives('run_javascript', { code: '1 + 1' }, '2'), { targetMs: 20 });

const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
const next = createTool({ name: 'next', description: 'Adds one.', schema, run: ({ n }) => ({ n: n + 1 }) });
/** A whole run, with its two steps of the model. */
function scripted(code, value, threads) {
  const model = scriptedModel(({ messages }) => {
    model.requests.length = 0;
    return messages.length === 1 ? { calls: [{ name: 'run_code', args: { code } }] } : messages.at(-1).content;
  });
  const agent = createAgent({ model, toolkits: [next], codeMode: true, threads });
  return async () => {
    const { output } = await agent.invoke('Go.', { threadId: threads && crypto.randomUUID() });
    assert.equal(output.split('\n')[0], value);
  };
}
const IN_A_ROW = 'let n = 0; while (n < 500) ({ n } = await tools.next({ n })); n';
const TOGETHER = '(await Promise.all(Array.from({ length: 500 }, (_, n) => tools.next({ n })))).at(-1).n';
const inner = { targetMs: 1, runs: 4, per: 500 };
await measure('1 + 1, run with run_code', scripted('1 + 1', '2'), { targetMs: 20 });
await measure('Inner call, 500 in a row', scripted(IN_A_ROW, '500'), inner);
await measure('Inner call, 500 together', scripted(TOGETHER, '500'), inner);
await measure('Inner call, on a thread in memory', scripted(IN_A_ROW, '500', new InMemoryThreads()), inner);

console.table(results);
save('sandbox', results);
for (const { name, cpuMs, targetMs } of results) assert(cpuMs < targetMs, `${name} takes over ${targetMs} ms.`);
