import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterTest, temporaryFolder } from './back-ends';
import type { Job } from './worker';

const root = join(__dirname, '../../..');
let bundle: Promise<string> | undefined;

/** Child processes that run the shop's agent on one database, and share a log of the points that they pass. */
export async function workersOn(location: string, leaseMs?: number) {
  bundle ??= build({
    entryPoints: [join(__dirname, 'worker.ts')],
    tsconfig: join(root, 'tsconfig.json'),
    bundle: true,
    platform: 'node',
    packages: 'external',
    write: false,
  }).then(({ outputFiles }) => outputFiles[0].text);
  const folder = temporaryFolder();
  const [program, log] = [join(folder, 'worker.js'), join(folder, 'log')];
  writeFileSync(program, await bundle);
  writeFileSync(log, '');

  async function start() {
    const env = { ...process.env, NODE_PATH: join(root, 'node_modules') };
    const child = fork(program, [JSON.stringify({ location, log, leaseMs })], { env, execArgv: [] });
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
