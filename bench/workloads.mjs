// The scripts, tools and measures that the benchmarks share.
import fs from 'node:fs';
import path from 'node:path';

export const cpuMs = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
};
export const range = (n, f) => Array.from({ length: n }, (_, i) => f(i));
export const median = (xs) => {
  const s = xs.toSorted((a, b) => a - b);
  return (s[s.length >> 1] + s[(s.length - 1) >> 1]) / 2;
};

/**
 * For each job, the median CPU and wall time of one run. Batches are taken in turn, since the machine's speed drifts.
 * A batch has so many `runs`, or else lasts 400 ms.
 */
export async function timed(jobs, { runs } = {}) {
  const batches = jobs.map(() => []);
  for (let round = 0; round < 7; round++) {
    for (const [index, job] of jobs.entries()) {
      const [cpu, wall] = [cpuMs(), performance.now()];
      let count = 0;
      do await job();
      while (++count < runs || (!runs && performance.now() - wall < 400));
      if (round >= 2) batches[index].push({ cpu: (cpuMs() - cpu) / count, wall: (performance.now() - wall) / count });
    }
  }
  return batches.map((list) => ({
    cpuMs: median(list.map(({ cpu }) => cpu)),
    wallMs: median(list.map(({ wall }) => wall)),
  }));
}

export const done = { text: 'done' };
export const call = (i, query = `q${i}`) => ({
  id: `call_${i}`,
  name: 'lookup',
  args: JSON.stringify({ query, limit: i }),
});
export const steps = (n) => [...range(n, (i) => ({ calls: [call(i)] })), done];
export const bigArgs = (bytes) => [{ calls: [call(0, 'x'.repeat(bytes))], deltaSize: 10 }, done];
export const output = { ok: true, body: 'r'.repeat(180) }; // about 200 bytes as JSON

export async function makeTools(count, execute, withZod = true) {
  const z = withZod && (await import('zod')).z;
  return range(count, (i) => ({
    name: i === count - 1 ? 'lookup' : `other_${i}`,
    description: 'Looks something up.',
    schema: z && z.object({ query: z.string(), limit: z.number() }),
    jsonSchema: {
      type: 'object',
      properties: { query: { type: 'string' }, limit: { type: 'number' } },
      required: ['query', 'limit'],
      additionalProperties: false,
    },
    execute,
  }));
}

export function save(name, results) {
  const folder = path.join(import.meta.dirname, 'results');
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, `${name}.json`), JSON.stringify(results, null, 1));
}
