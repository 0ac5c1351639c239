import { checkDuration } from '../input';
import type { DatabaseOptions } from '../options';
import { storageClosed } from '../threads/table-threads';
import { databaseFailure } from './database';

export function timeoutOf({ timeoutMs = 15_000 }: DatabaseOptions): number {
  return checkDuration(timeoutMs, 'timeoutMs');
}

/** The calls under way on one database: it words their failures, and lets them finish before a close. */
export class Calls {
  readonly timeoutMs: number;
  private readonly running = new Set<Promise<unknown>>();
  private isClosed = false;

  constructor(
    private readonly database: string,
    options: DatabaseOptions,
  ) {
    this.timeoutMs = timeoutOf(options);
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.isClosed) throw storageClosed();
    const call = work();
    this.running.add(call);
    try {
      return await call;
    } catch (error) {
      throw databaseFailure(this.database, error);
    } finally {
      this.running.delete(call);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled(this.running);
  }
}
