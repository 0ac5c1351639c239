import { ToolException } from '../index';

const MAX_WAITING = 1000;

/** Lets a fixed number of tasks run at once. The others wait in order, until their signal fires. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  async run<Value>(signal: AbortSignal | undefined, task: () => Promise<Value>): Promise<Value> {
    signal?.throwIfAborted();
    if (this.free > 0) this.free--;
    else await this.turn(signal);
    try {
      signal?.throwIfAborted();
      return await task();
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.free++;
    }
  }

  private turn(signal: AbortSignal | undefined): Promise<void> {
    if (this.waiting.size >= MAX_WAITING) throw new ToolException('Too many calls are waiting. Try again later.');
    return new Promise((resolve, reject) => {
      const enter = (): void => {
        this.waiting.delete(enter);
        signal?.removeEventListener('abort', giveUp);
        resolve();
      };
      const giveUp = (): void => {
        this.waiting.delete(enter);
        reject(signal?.reason);
      };
      this.waiting.add(enter);
      signal?.addEventListener('abort', giveUp, { once: true });
    });
  }
}
