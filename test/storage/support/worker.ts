// The program of a child process. It does the jobs that it is sent, and logs every point that they pass.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Threads } from 'toolwright';
import { openAt } from './open-at';
import { shopAgent } from './shop';
import { watchStatements } from './statements';

export interface Job {
  threadId: string;
  /** Without it, the thread is resumed. */
  input?: string;
  decisions?: Record<string, { approve: true }>;
  /** What befalls the process at a point: a signal, or a wait of so many milliseconds. */
  trap?: { at: string; then: 'SIGKILL' | 'SIGSTOP' | number };
}

const { location, log, leaseMs } = JSON.parse(process.argv[2]);
let duringWrite: (() => void) | undefined;

watchStatements(location, (sql) => {
  if (!/^COMMIT|INSERT INTO \S*toolwright_records/.test(sql)) return;
  const interrupt = duringWrite;
  duringWrite = undefined;
  interrupt?.();
});

function watchWrites(threads: Threads, reach: (point: string) => void): Threads {
  const acquire: Threads['acquire'] = async (...args) => {
    const lease = await threads.acquire(...args);
    const append = lease.append.bind(lease);
    lease.append = async (records, ...rest) => {
      const { type, key, message } = records[0] as any;
      const name = `${type} ${message?.toolCallId ?? key}`;
      duringWrite = () => reach(`while writing ${name}`);
      const length = await append(records, ...rest);
      reach(`after writing ${name}`);
      return length;
    };
    return lease;
  };
  return new Proxy(threads, {
    get: (_, name) => (name === 'acquire' ? acquire : (threads[name]?.bind?.(threads) ?? threads[name])),
  });
}

async function work(threads: Threads, { threadId, input, decisions, trap }: Job) {
  const reach = (point: string) => {
    appendFileSync(log, `${threadId}\t${point}\n`);
    if (point !== trap?.at) return;
    return typeof trap.then === 'number' ? sleep(trap.then) : process.kill(process.pid, trap.then);
  };
  const agent = shopAgent({ threads: watchWrites(threads, reach) }, reach);
  const { output } = await (input ? agent.invoke(input, { threadId }) : agent.resume(threadId, { decisions }));
  return output;
}

void openAt(location, { leaseMs }).then(({ threads, close }) => {
  process.on('message', async ({ id, job }: { id: number; job: Job }) => {
    process.send!({ id, outcome: await work(threads, job).catch(String) });
  });
  process.on('disconnect', close).send!('ready');
});
