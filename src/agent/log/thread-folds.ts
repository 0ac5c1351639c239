import type { ThreadRef, Threads } from '../../runtime/threads';
import { Conversation } from './conversation';
import { readEntries } from './journal';
import type { Entry } from './records';

const MOST_THREADS = 1000;
/** About as many bytes of memory. */
const MOST_SIZE = 64_000_000;
const SIZE_OF_A_RECORD = 500;

interface Kept {
  conversation: Conversation;
  size: number;
}

/** Opens stored threads. It keeps the folds of the latest, so that opening one again reads only what is new. */
export class ThreadFolds {
  private readonly kept = new Map<string, Kept>();
  private size = 0;

  constructor(readonly threads: Threads) {}

  /**
   * The fold is the caller's alone, until it is given back to `keep`.
   * @param length Gives the thread as it stood when it had this many records.
   */
  async open(ref: ThreadRef, length = Infinity): Promise<Conversation> {
    const key = JSON.stringify(ref);
    const conversation = this.kept.get(key)?.conversation;
    if (conversation && conversation.length <= length) {
      this.drop(key);
      const { position, runId } = conversation.lastStop!;
      const entries = await readEntries(this.threads, ref, position);
      if (entries[0]?.type === 'stop' && entries[0].runId === runId) {
        for (const entry of entries.slice(conversation.length - position, length - position)) conversation.apply(entry);
        return conversation;
      }
    }
    return this.fold(ref, await readEntries(this.threads, ref), length);
  }

  async fold(ref: ThreadRef, entries: readonly Entry[], length = Infinity): Promise<Conversation> {
    const isFormat1 = entries.some((entry) => entry.type === 'input' && !entry.within && entry.at === undefined);
    const summary = isFormat1 ? await this.threads.describe(ref) : undefined;
    const conversation = new Conversation({ createdAt: summary?.createdAt.getTime() ?? 0 });
    for (const entry of entries.slice(0, length)) conversation.apply(entry);
    return conversation;
  }

  keep(ref: ThreadRef, conversation: Conversation): void {
    const key = JSON.stringify(ref);
    this.drop(key);
    if (!conversation.lastStop?.runId) return;
    const size = conversation.length * SIZE_OF_A_RECORD + conversation.characters;
    this.kept.set(key, { conversation, size });
    this.size += size;
    for (const oldest of this.kept.keys()) {
      if (this.size <= MOST_SIZE && this.kept.size <= MOST_THREADS) break;
      this.drop(oldest);
    }
  }

  forget(ref: ThreadRef): void {
    this.drop(JSON.stringify(ref));
  }

  private drop(key: string): void {
    this.size -= this.kept.get(key)?.size ?? 0;
    this.kept.delete(key);
  }
}
