import { setTimeout as sleep } from 'node:timers/promises';
import { LeaseLostError } from '../errors';
import type { StoredRecord, ThreadLease, ThreadRef, Threads, ThreadStatus } from '../runtime/threads';
import type { Conversation } from './conversation';
import { keyOf, statusOf, stopAfter } from './records';
import type { Entry } from './records';

const RETRY_DELAYS_MS = [100, 400, 1000];

/** A stored thread that a run holds. */
export interface HeldThread {
  threads: Threads;
  ref: ThreadRef;
  lease: ThreadLease;
}

/** Writes a run's records and keeps its conversation in step with them. Without a thread it only folds them. */
export class Journal {
  /** A write has failed for good, so the thread may lack a record that this run knows of. */
  hasFailed = false;
  private queue?: Promise<unknown>;

  constructor(
    readonly conversation: Conversation,
    readonly thread?: HeldThread,
  ) {}

  /** Writes all the entries, or none if another writer got to one of them first. Says which. */
  append(...entries: Entry[]): boolean | Promise<boolean> {
    const { conversation, thread } = this;
    if (!thread) {
      for (const entry of entries) conversation.apply(entry);
      return true;
    }
    return this.inTurn(async () => {
      const records = entries.map((entry, offset) => ({ key: keyOf(entry, conversation.length + offset), ...entry }));
      const length = await this.write(thread.lease, records, statusOf(entries.reduce(stopAfter, conversation.stop)));
      if (length === conversation.length + entries.length) for (const entry of entries) conversation.apply(entry);
      else await this.read(thread);
      return length !== undefined;
    });
  }

  /** Folds the records that others have written. */
  async catchUp(): Promise<void> {
    const { thread } = this;
    if (thread) await this.inTurn(() => this.read(thread));
  }

  /** Throws unless this run still holds its thread. */
  async confirm(): Promise<void> {
    try {
      await this.thread?.lease.confirm();
    } catch (error) {
      this.hasFailed = true;
      throw error;
    }
  }

  /** A result cannot be made again, so it is worth a few more tries. Its key makes that safe. */
  private async write(
    lease: ThreadLease,
    records: (Entry & StoredRecord)[],
    status: ThreadStatus,
  ): Promise<number | undefined> {
    const delays = records[0].type === 'result' ? [...RETRY_DELAYS_MS] : [];
    for (;;) {
      try {
        return await lease.append(records, status);
      } catch (error) {
        if (delays.length > 0 && !(error instanceof LeaseLostError)) await sleep(delays.shift());
        else {
          this.hasFailed = true;
          throw error;
        }
      }
    }
  }

  private async read({ threads, ref }: HeldThread): Promise<void> {
    for (const entry of await readEntries(threads, ref, this.conversation.length)) this.conversation.apply(entry);
  }

  private inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const result = this.queue ? this.queue.then(work, work) : work();
    this.queue = result;
    return result;
  }
}

export async function readEntries(threads: Threads, ref: ThreadRef, skip = 0): Promise<Entry[]> {
  return (await threads.read(ref, skip)) as unknown as Entry[];
}
