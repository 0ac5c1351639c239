import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterTest, temporaryFolder } from './back-ends';
import { bundle, forkOptions } from './bundle.cjs';
import type { Job } from './worker';

const bundles: Record<string, string> = {};

/** The path of a program in this folder, ready for `fork`. */
export function programOf(name: string) {
  const program = join(temporaryFolder(), 'program.js');
  writeFileSync(program, (bundles[name] ??= bundle(join(__dirname, name))));
  return program;
}

/** Child processes that run the shop's agent on one database, and share a log of the points that they pass. */
export async function workersOn(location: string, leaseMs?: number) {
  const [program, log] = [programOf('worker.ts'), join(temporaryFolder(), 'log')];
  writeFileSync(log, '');

  async function start() {
    const child = fork(program, [JSON.stringify({ location, log, leaseMs })], forkOptions);
    const exited = once(child, 'exit').then(([code, signal]) => `exit ${signal ?? code}`);
    afterTest(() => (child.kill('SIGKILL'), exited));
    expect(await Promise.race([once(child, 'message').then(([message]) => message), exited])).toBe('ready');

    const answers: ((outcome: string) => void)[] = [];
    child.on('message', ({ id, outcome }: any) => answers[id](outcome));
    /** Gives the run's output, its error as text, or how the process ended. */
    const run = (job: Job) =>
      Promise.race([new Promise<string>((resolve) => child.send({ id: answers.push(resolve) - 1, job })), exited]);
    return { run, wake: () => child.kill('SIGCONT'), close: () => (child.disconnect(), exited) };
  }

  const pointsOf = (threadId: string) =>
    readFileSync(log, 'utf8')
      .split('\n')
      .filter((line) => line.startsWith(`${threadId}\t`))
      .map((line) => line.slice(threadId.length + 1));
  const timesAt = (threadId: string, point: string) => pointsOf(threadId).filter((passed) => passed === point).length;
  return { start, pointsOf, timesAt };
}
