import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { ChildReply } from './child';

/** Why a process is gone: it passed a limit, it never started, or, with neither, it crashed or was killed. */
interface Ending {
  passed?: string;
  startError?: Error;
}

/** A child process that answers one message at a time. It keeps the application alive only while it is held. */
export class Worker {
  /** Resolves when the process is gone. */
  readonly ended: Promise<Ending>;
  private readonly child: ChildProcess;
  private hasEnded = false;
  private deliver?: (reply?: ChildReply) => void;

  constructor(readonly source: string) {
    const child = spawn(process.execPath, ['--disallow-code-generation-from-strings', '--eval', source], {
      // The application's environment holds its secrets, and NODE_OPTIONS that would load its agents and loaders.
      env: { TZ: 'UTC', LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'pipe', 'ignore', 'ipc'],
      windowsHide: true,
    });
    this.child = child;
    let lastWords = '';
    let startError: Error | undefined;
    // The pipes are missing when the process is out of file descriptors.
    child.stdout?.on('data', (chunk) => (lastWords = `${lastWords}${chunk}`.slice(-20)));
    child.on('error', (error) => (startError = error));
    child.on('message', (reply) => this.deliver?.(reply as ChildReply));
    this.ended = new Promise((resolve) => {
      child.on('close', () => {
        this.hasEnded = true;
        this.deliver?.();
        resolve({ passed: /\npassed (\w+)$/.exec(lastWords)?.[1], startError });
      });
    });
  }

  /** Gives the reply, or nothing if the process ends first. It is killed if it is silent for `patienceMs`. */
  exchange(message: object, patienceMs: number): Promise<ChildReply | undefined> {
    if (this.hasEnded) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.kill(), patienceMs);
      this.deliver = (reply) => {
        clearTimeout(timer);
        this.deliver = undefined;
        resolve(reply);
      };
      // A message that cannot be sent means that the process is ending.
      this.child.send?.(message, () => {});
    });
  }

  hold(isHeld: boolean): void {
    const { child } = this;
    for (const handle of [child, child.channel, child.stdout as Socket | null]) handle?.[isHeld ? 'ref' : 'unref']();
  }

  kill(): Promise<Ending> {
    // A process that failed to start has no id, and Node would signal the whole process group.
    if (this.child.pid) this.child.kill('SIGKILL');
    return this.ended;
  }
}
