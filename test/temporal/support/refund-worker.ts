// A worker for the job of 20 refunds. A thread's id ends in the point at which its run freezes, to wait for the kill.
import * as toolwright from 'toolwright';
import { openPostgres } from 'toolwright/postgres';
import { createWorker } from 'toolwright/temporal';
import { Stage } from './agent';

const { refunder } = require('../../code-mode/support/refunds.cjs');

/** The points are the moments before and after each write of the log. Nothing is written after a frozen one. */
function freezeAtPoints(threads: toolwright.Threads, stage: Stage) {
  const acquire = threads.acquire.bind(threads);
  const points = new Map<string, number>();
  threads.acquire = async (ref, options) => {
    const lease = await acquire(ref, options);
    const append = lease.append.bind(lease);
    async function atWrite() {
      points.set(ref.id, (points.get(ref.id) ?? 0) + 1);
      if (ref.id.endsWith(` ${points.get(ref.id)}`) && !stage.isOpen(ref.id)) {
        stage.open(ref.id);
        await new Promise(() => {});
      }
    }
    lease.append = async (...written) => {
      await atWrite();
      const length = await append(...written);
      stage.note('write', ref.id);
      await atWrite();
      return length;
    };
    return lease;
  };
}

export async function openRefunder(job: { isDelegated: boolean; idempotent: boolean }, environment = process.env) {
  const stage = new Stage(environment.WORK_DIRECTORY);
  const { threads, close } = await openPostgres(environment.DATABASE_URL);
  const onRefund = (refund, { threadId }) => stage.note('refund', threadId, refund);
  const agent = toolwright.createAgent({ ...refunder(toolwright, { ...job, onRefund }), threads });
  const options = {
    taskQueue: JSON.stringify(job),
    postgres: environment.DATABASE_URL,
    connection: { address: environment.TEMPORAL_ADDRESS },
    takeoverMs: 2000,
  };
  return { agent, options, threads, stage, close };
}

async function main() {
  const { agent, options, threads, stage } = await openRefunder(JSON.parse(process.argv[2]));
  freezeAtPoints(threads, stage);
  const worker = await createWorker(agent, options);
  // It starts early, and waits until the worker before it is dead.
  await stage.pass(String(process.pid));
  await worker.run();
}

if (require.main === module) {
  process.on('disconnect', () => process.exit(1));
  void main();
}
