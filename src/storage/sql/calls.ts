import { storageClosed } from '../input';
import { databaseFailure } from './database';

/** The calls under way on one database: it words their failures, and lets them finish before a close. */
export class Calls {
  private readonly running = new Set<Promise<unknown>>();
  private isClosed = false;

  constructor(private readonly database: string) {}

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
