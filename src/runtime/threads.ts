import type { Locks } from './locks';
import type { PageOptions } from './store';

/** Names a thread. One id under two scopes is two threads. */
export interface ThreadRef {
  scope: readonly string[];
  id: string;
}

/** `'running'` is also what a crash leaves behind; `'approval'` waits for a decision, and `'external'` for a result. */
export type ThreadStatus = 'running' | 'approval' | 'external' | 'finished' | 'failed' | 'cancelled';

/** One entry of a thread's log. To a back end it is a JSON object whose `key` is unique in its thread. */
export interface StoredRecord {
  key: string;
}

/** What an application may attach to a thread. */
export interface ThreadLabels {
  /** At most 1,000 characters. Default: the start of the first message. */
  title?: string;
  /** JSON of at most 64 KiB. A new value replaces the old one whole. */
  metadata?: Record<string, unknown>;
}

export interface ThreadSummary extends ThreadLabels {
  scope: string[];
  id: string;
  status: ThreadStatus;
  createdAt: Date;
  /** While a run is under way, it may lag by a second. */
  updatedAt: Date;
}

export interface ListThreadsOptions extends PageOptions {
  /** Only the threads with exactly this scope. Default: those of every scope. */
  scope?: readonly string[];
  status?: ThreadStatus;
}

export interface AcquireOptions {
  /** Ends the wait, with the signal's reason. */
  signal?: AbortSignal;
  /** Lets the processes of one distributed run share a lease: whoever names its owner joins it at once. Its wait has no limit. */
  owner?: string;
}

/** The right to write to a thread. It renews itself, and is lost only when somebody else takes it after it ran out. */
export interface ThreadLease {
  /** The fencing token: unique to this lease, and the same for all who joined it. */
  readonly token: string;
  /** Fires with a `LeaseLostError` once the lease is known to be lost. */
  readonly lost: AbortSignal;
  /** Fires with an `AbortError` once `cancel` was called for this lease, which can still append. */
  readonly cancelled: AbortSignal;
  /** The storage's `close()` waits for this lease, so its holder should start nothing new. */
  readonly isClosing: boolean;
  /**
   * Appends all the records and sets the status, or does nothing if one of their keys is taken.
   * @param title Stored only if the thread has none, or has `outdated`.
   * @param outdated A default title whose message has been taken back. Without a `title`, it is removed.
   * @returns The number of records now in the thread, or `undefined` if a key was taken.
   * @throws LeaseLostError
   */
  append(
    records: readonly StoredRecord[],
    status: ThreadStatus,
    title?: string,
    outdated?: string,
  ): Promise<number | undefined>;
  /** Resolves if the lease is still held, and throws `LeaseLostError` if not. It is free while the lease is fresh. */
  confirm(): Promise<void>;
  /** Stops renewing, and lets the next run in. Never rejects. */
  release(): Promise<void>;
  /** Stops renewing, and leaves the lease to the others who share it. */
  leave(): void;
}

/** Where conversations are kept, each as an append-only log. Applications read them through `agent.threads`. */
export interface Threads {
  /** @internal Present if other processes can share the back end. */
  readonly locks?: Locks;
  /**
   * Waits for the thread's turn. Within a process, turns are given in order of arrival.
   * @throws ThreadBusyError after 5 minutes, or if 100 in this process wait for the thread already.
   */
  acquire(thread: ThreadRef, options?: AcquireOptions): Promise<ThreadLease>;
  /** The records in order, without the first `skip`. An unknown thread has none. */
  read(thread: ThreadRef, skip?: number): Promise<StoredRecord[]>;
  /** The threads that hold a record, the latest first. */
  list(options?: ListThreadsOptions): Promise<ThreadSummary[]>;
  /** `null` for a thread without a record. `isHeld` says whether it has a lease that has not run out. */
  describe(thread: ThreadRef): Promise<(ThreadSummary & { isHeld: boolean }) | null>;
  /** Sets the labels that are given, and says whether there was such a thread. It needs no lease, and leaves `updatedAt`. */
  update(thread: ThreadRef, labels: ThreadLabels): Promise<boolean>;
  /** Cancels the current lease, in any process, and waits until it is released or has run out. Says whether there was one. */
  cancel(thread: ThreadRef): Promise<boolean>;
  /** Removes the thread, and says whether there was one. A run that holds it loses its lease. */
  delete(thread: ThreadRef): Promise<boolean>;
}
