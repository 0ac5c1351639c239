import { join } from 'node:path';
import fc from 'fast-check';
import { createClient } from 'toolwright/temporal';
import { checkRefunds } from '../code-mode/support/refund-checks';
import { eventually } from './support/cluster';
import { openRefunder } from './support/refund-worker';
import { startServers } from './support/servers.cjs';

// Each point has a thread, whose run freezes there. One SIGKILL then ends a whole batch of them, each at its own point.

const { decisionsOn, inDoubt } = require('../code-mode/support/refunds.cjs');

/** As many scripts as one worker runs at once. */
const BATCH = 16;
const isWhole = Boolean(process.env.TOOLWRIGHT_EVERY_WRITE);

let servers;
beforeAll(async () => void (servers = await startServers()), 180_000);
afterAll(() => servers?.stop());

test.each([
  { isDelegated: false, idempotent: false },
  { isDelegated: false, idempotent: true },
  { isDelegated: true, idempotent: false },
  { isDelegated: true, idempotent: true },
])(
  '20 refunds, three with approval, survive the kill of their worker at a write: %j',
  async (job) => {
    const { agent, options, threads, stage, close } = await openRefunder(job, servers.environment);
    const client = await createClient(agent, options);
    const launch = () => servers.launch(join(__dirname, 'support/refund-worker.ts'), JSON.stringify(job));
    const idOf = (point) => `${Object.values(job)} ${point}`;
    const refundsOf = (id) => stage.notes('refund', id).map(({ id, idempotencyKey }) => ({ id, idempotencyKey }));

    /** The decisions are made here, in another process than any worker. */
    async function play(threadId) {
      const context = { threadId };
      const { pending, output } = await client.invoke('Refund the late orders.', { threadId, context });
      if (pending.length === 0) return output;
      expect(pending.map(({ args }) => args.id)).toEqual([3, 10, 17]);
      return (await client.resume(threadId, { context, decisions: decisionsOn(pending) })).output;
    }

    let worker = launch();
    try {
      stage.open(worker.pid);
      const output = await play(idOf('never'));
      expect(checkRefunds({ ...job, output, refunds: refundsOf(idOf('never')), doubt: [] })).toBe(true);
      const all = Array.from({ length: 2 * stage.notes('write', idOf('never')).length }, (_, index) => index + 1);
      expect(all.length).toBeGreaterThan(2 * 2 * 20);
      const sample = fc.shuffledSubarray(all, { minLength: BATCH, maxLength: BATCH });
      const points = isWhole ? [...all] : fc.sample(sample, { seed: 1 + Number(job.idempotent), numRuns: 1 })[0];

      const ended = [];
      while (points.length > 0) {
        const ids = points.splice(0, BATCH).map(idOf);
        const [next, outputs] = [launch(), Promise.all(ids.map(play))];
        await Promise.race([outputs, eventually(() => ids.every((id) => stage.isOpen(id)))]);
        expect(await worker.end('SIGKILL')).toBe('SIGKILL');
        const logs = await Promise.all(ids.map((id) => threads.read({ scope: [], id })));
        stage.open((worker = next).pid);

        for (const [at, output] of (await outputs).entries()) {
          expect(stage.isOpen(ids[at])).toBe(true);
          ended.push(checkRefunds({ ...job, output, refunds: refundsOf(ids[at]), doubt: inDoubt(logs[at]) }));
        }
      }
      expect(new Set(ended)).toEqual(new Set([true, job.idempotent]));
      if (isWhole) console.log(`${ended.length} points, ${ended.filter(Boolean).length} with no unknown outcome`);
    } finally {
      await Promise.all([worker.end('SIGKILL'), client.close()]);
      await close();
    }
  },
  1_800_000,
);
