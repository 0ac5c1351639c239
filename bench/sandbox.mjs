// node bench/sandbox.mjs   The CPU of a warm calculation, a warm script and a call inside a script, in this process
// and its children together. It needs Linux and `npm run build`. Writes results/sandbox.json, and fails past a target.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { cpuMs, median, save } from './workloads.mjs';

const require = createRequire(new URL('../', import.meta.url));
const { scanToolkits } = require('toolwright');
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

console.table(results);
save('sandbox', results);
for (const { name, cpuMs, targetMs } of results) assert(cpuMs < targetMs, `${name} takes over ${targetMs} ms.`);
