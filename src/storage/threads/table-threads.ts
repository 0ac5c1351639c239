import { StorageError, UsageError } from '../../errors';
import { onAbort, untilAborted } from '../../async/abort';
import type {
  AcquireOptions,
  ListThreadsOptions,
  StoredRecord,
  ThreadLease,
  ThreadRef,
  Threads,
  ThreadStatus,
  ThreadSummary,
} from '../../runtime/threads';
import { checkDuration, pageOf } from '../input';
import type { ThreadsOptions } from '../options';
import { checkSegments, checkString, pathOf } from '../paths';
import { pause } from '../time';
import { Lease, Moment } from './lease';
import type { Claim, ThreadTable } from './thread-table';
import { WaitingLines } from './waiting-lines';
import type { Place } from './waiting-lines';

const STATUSES: ThreadStatus[] = ['running', 'approval', 'finished', 'failed', 'cancelled'];
const SHORTEST_POLL_MS = 5;
const LONGEST_POLL_MS = 200;

/** The threads of every back end: all that does not depend on where the rows are. */
export class TableThreads implements Threads {
  readonly #table: ThreadTable;
  readonly #leaseMs: number;
  readonly #lines = new WaitingLines();
  readonly #held = new Map<Lease, string>();
  readonly #waits = new Map<AbortController, Promise<unknown>>();
  #isClosed = false;

  constructor(table: ThreadTable, { leaseMs = 10_000 }: ThreadsOptions) {
    this.#table = table;
    this.#leaseMs = checkDuration(leaseMs, 'leaseMs');
  }

  /** Ends the waits and releases the leases. It is static so that users do not find it on their threads. */
  static async close(threads: TableThreads): Promise<void> {
    threads.#isClosed = true;
    for (const wait of threads.#waits.keys()) wait.abort(storageClosed());
    await Promise.allSettled([...threads.#waits.values(), ...[...threads.#held.keys()].map((held) => held.close())]);
  }

  async acquire(thread: ThreadRef, { signal, owner }: AcquireOptions = {}): Promise<ThreadLease> {
    signal?.throwIfAborted();
    if (this.#isClosed) throw storageClosed();
    const claim: Claim = {
      path: threadPath(thread),
      scope: JSON.stringify(thread.scope),
      id: JSON.stringify(thread.id),
      owner: owner === undefined ? null : JSON.stringify(owner),
      token: crypto.randomUUID(),
      leaseMs: this.#leaseMs,
    };
    const wait = new AbortController();
    const stopListening = signal && onAbort(signal, () => wait.abort(signal.reason));
    const waiting = this.#waitFor(claim, wait.signal).finally(() => this.#waits.delete(wait));
    this.#waits.set(wait, waiting);
    try {
      return await untilAborted(waiting, wait.signal);
    } catch (error) {
      // The lease may have been granted in the moment of the abort.
      waiting.then((lease) => lease.close()).catch(() => {});
      throw error;
    } finally {
      stopListening?.();
    }
  }

  async read(thread: ThreadRef, skip = 0): Promise<StoredRecord[]> {
    const bodies = await this.#table.read(threadPath(thread), pageOf({ offset: skip }).offset);
    return bodies.map((body) => JSON.parse(body));
  }

  async list({ scope, status, ...page }: ListThreadsOptions = {}): Promise<ThreadSummary[]> {
    if (scope !== undefined) checkSegments(scope, 'scope');
    if (status !== undefined && !STATUSES.includes(status)) {
      throw new UsageError(`status must be one of: ${STATUSES.join(', ')}.`);
    }
    const rows = await this.#table.list({ scope, status }, pageOf(page));
    return rows.map((row) => ({
      scope: JSON.parse(row.scope),
      id: JSON.parse(row.id),
      status: row.status,
      createdAt: new Date(row.createdAt),
      updatedAt: new Date(row.updatedAt),
    }));
  }

  async delete(thread: ThreadRef): Promise<boolean> {
    const path = threadPath(thread);
    const holders = [...this.#held].filter(([, heldPath]) => heldPath === path);
    const existed = await this.#table.delete(path);
    for (const [lease] of holders) lease.lose();
    return existed;
  }

  async #waitFor(claim: Claim, signal: AbortSignal): Promise<Lease> {
    const place = this.#lines.enter(claim.path);
    const arrived = new Moment();
    let first: Moment | undefined;
    try {
      for (;;) {
        if (claim.owner === null && !place.isFirst) await untilAborted(place.turn, signal);
        const asked = new Moment();
        let token = claim.owner === null ? undefined : await this.#table.join(claim);
        if (!token && place.isFirst) {
          first ??= asked;
          if (await this.#table.take(claim)) token = claim.token;
          else await this.#table.reserve(claim, first.ageMs);
        }
        if (token) {
          // Whoever joins a lease no longer needs the turn that it reserved.
          if (first && token !== claim.token) await this.#table.release(claim);
          signal.throwIfAborted();
          return this.#hold({ ...claim, token }, asked, place);
        }
        // The delay in noticing a free thread stays a small part of the wait.
        const pollMs = Math.min(SHORTEST_POLL_MS + (first ?? arrived).ageMs / 20, LONGEST_POLL_MS);
        await untilAborted(first ? pause(pollMs) : Promise.race([pause(pollMs), place.turn]), signal);
      }
    } catch (error) {
      if (first && signal.aborted) await this.#table.release(claim).catch(() => {});
      place.exit();
      throw error;
    }
  }

  #hold(claim: Claim, asked: Moment, place: Place): Lease {
    const onEnd = (): void => {
      this.#held.delete(lease);
      place.exit();
    };
    const lease = new Lease(this.#table, { ...claim, asked, onEnd });
    this.#held.set(lease, claim.path);
    // A shared lease can be released by any of its holders, so only the database knows when the next turn comes.
    if (claim.owner !== null) place.exit();
    return lease;
  }
}

export function storageClosed(): StorageError {
  return new StorageError('The storage is closed.');
}

function threadPath({ scope, id }: ThreadRef): string {
  checkSegments(scope, 'scope');
  checkString(id, 'thread id');
  return pathOf(scope, id);
}
