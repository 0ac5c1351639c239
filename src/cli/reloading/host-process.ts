import { fork } from 'node:child_process';
import { join } from 'node:path';
import type { Host, Question, Response } from './messages';

/** For a tool that ignores its signal, or never yields. */
const KILL_AFTER_MS = 4000;

/** The command's end of the line to a process that runs host.ts. */
export class HostProcess {
  /** Resolves with the reason. */
  readonly ended: Promise<string>;
  /** It has been told to end. */
  isClosed = false;
  private readonly child = fork(join(__dirname, 'host.js'), { stdio: ['ignore', 2, 2, 2, 'ipc'] });
  private readonly open = new Map<number, (value: never) => void>();
  private asked = 0;
  private hasEnded = false;

  constructor() {
    let fatal: string | undefined;
    this.child.on('message', (response: Response | null) => {
      if (response?.inspector === 'fatal') fatal = response.value;
      else if (response) this.settle(response.inspector, response.value);
    });
    this.ended = new Promise((resolve) =>
      this.child.on('exit', (code, signal) => {
        this.hasEnded = true;
        resolve(fatal ?? `The module's process ended with ${signal ?? `the code ${code}`}.`);
        for (const id of this.open.keys()) this.settle(id, undefined);
      }),
    );
  }

  /** Gives nothing if the process ends first. */
  async ask<Method extends keyof Host>(
    method: Method,
    ...args: Parameters<Host[Method]>
  ): Promise<Awaited<ReturnType<Host[Method]>> | undefined> {
    if (this.hasEnded) return undefined;
    const question: Question = { inspector: ++this.asked, method, args };
    this.child.send(question, () => {});
    return new Promise<never>((resolve) => this.open.set(question.inspector, resolve));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    if (this.child.connected) this.child.disconnect();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), KILL_AFTER_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private settle(id: number, value: unknown): void {
    this.open.get(id)?.(value as never);
    this.open.delete(id);
  }
}
