import { setTimeout as sleep } from 'node:timers/promises';
import { KeyedSemaphore } from '../../async/keyed-semaphore';
import { LeaseLostError } from '../../errors';
import { titleOf } from '../../messages/title';
import type { StoredRecord, ThreadLease, ThreadRef, Threads } from '../../runtime/threads';
import type { Conversation } from './conversation';
import { entryOf, keyOf, nameOf, statusOf, stopAfter } from './records';
import type { CallPlace, Entry } from './records';
import { isRequest } from './transcript';

/** A result cannot be made again, so it is kept this long while the database is away. Its key makes that safe. */
const RESULT_PATIENCE_MS = 5 * 60_000;
const LONGEST_PAUSE_MS = 1000;

/** A stored thread that a run holds. */
interface HeldThread {
  threads: Threads;
  ref: ThreadRef;
  lease: ThreadLease;
}

/** Writes a conversation's records, and keeps its fold in step with them. */
export interface Journal {
  readonly conversation: Conversation;
  readonly root: RootJournal;
  /** The places of the calls that the conversation is inside. */
  readonly path: readonly string[];
  /** Writes all the entries, or none if another writer got to one of them first. Says which. */
  append(...entries: Entry[]): Promise<boolean>;
}

/** The journal of a whole run. Without a thread it only folds. */
export class RootJournal implements Journal {
  readonly root = this;
  readonly path = [];
  /** The run stops as a crash would, and leaves the rest to `resume`: a write has failed, or the process is ending. */
  abandoned?: { error: unknown };
  private isClosed = false;
  private line?: KeyedSemaphore;

  constructor(
    readonly conversation: Conversation,
    readonly thread?: HeldThread,
  ) {}

  async append(...entries: Entry[]): Promise<boolean> {
    const { conversation, thread } = this;
    if (!thread) {
      for (const entry of entries) conversation.take(entry);
      return true;
    }
    if (this.isClosed) throw new LeaseLostError('The run has released its thread.');
    const deadline = entries.some(({ type }) => type === 'result') ? Date.now() + RESULT_PATIENCE_MS : 0;
    return this.inTurn(async () => {
      const records = entries.map((entry, offset) => ({ key: keyOf(entry, conversation.length + offset), ...entry }));
      const length = await this.write(thread.lease, records, deadline);
      if (length === conversation.length + entries.length) entries.forEach((entry) => conversation.take(entry));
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
    await this.thread?.lease.confirm().catch((error: unknown) => this.abandon(error));
  }

  /** Waits for the writes so far, and refuses later ones, so that the conversation can pass to another run. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.line?.run(async () => {});
  }

  abandon(error: unknown): never {
    this.abandoned ??= { error };
    throw error;
  }

  private async write(
    lease: ThreadLease,
    records: (Entry & StoredRecord)[],
    deadline: number,
  ): Promise<number | undefined> {
    const status = statusOf(records.reduce(stopAfter, this.conversation.stop));
    const title = titleOf(records.flatMap((entry) => (entry.type === 'input' && !entry.within ? entry.messages : [])));
    const outdated = records[0]?.type === 'rewind' ? this.titleFrom(records[0].before) : undefined;
    for (let pauseMs = 100; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      try {
        return await lease.append(records, status, title, outdated);
      } catch (error) {
        if (Date.now() >= deadline || error instanceof LeaseLostError) throw error;
        await sleep(pauseMs);
      }
    }
  }

  /** The thread's default title, if it was made of a message at this place or later. */
  private titleFrom(place: number): string | undefined {
    const { messages } = this.conversation.transcript;
    const source = messages.findIndex((message) => isRequest(message) && titleOf([message]));
    return source >= place ? titleOf([messages[source]]) : undefined;
  }

  private async read({ threads, ref }: HeldThread): Promise<void> {
    const { conversation } = this;
    for (const entry of await readEntries(threads, ref, conversation.length)) conversation.take(entry);
  }

  private inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    return (this.line ??= new KeyedSemaphore()).run(work).catch((error: unknown) => this.abandon(error));
  }
}

/** The journal of the script or the sub-agent inside a call. */
export function journalWithin({ conversation, root, path: outerPath }: Journal, place: CallPlace): Journal {
  const path = [...outerPath, nameOf(place)];
  return {
    conversation: conversation.inner(nameOf(place)),
    root,
    path,
    append: (...entries) => root.append(...entries.map((entry) => ({ ...entry, within: path }))),
  };
}

export async function readEntries(threads: Threads, ref: ThreadRef, skip = 0): Promise<Entry[]> {
  return (await threads.read(ref, skip)).map(entryOf);
}
