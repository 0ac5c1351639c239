import type { PageOptions } from './store';

/** Names a thread. One id under two scopes is two threads. */
export interface ThreadRef {
  scope: readonly string[];
  id: string;
}

/** `'running'` is also what a crash leaves behind; `'approval'` waits for a decision. */
export type ThreadStatus = 'running' | 'approval' | 'finished' | 'failed' | 'cancelled';

/** One entry of a thread's log. To a back end it is a JSON object whose `key` is unique in its thread. */
export interface StoredRecord {
  key: string;
}

export interface ThreadSummary {
  scope: string[];
  id: string;
  status: ThreadStatus;
  createdAt: Date;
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
  /** Lets the processes of one distributed run share a lease: whoever names its owner joins it at once. */
  owner?: string;
}

/** The right to write to a thread. It renews itself, and is lost only when somebody else takes it after it ran out. */
export interface ThreadLease {
  /** The fencing token: unique to this tenure, and the same for all who joined it. */
  readonly token: string;
  /** Fires with a `LeaseLostError` once the lease is known to be lost. */
  readonly lost: AbortSignal;
  /**
   * Appends all the records and sets the status, or does nothing if one of their keys is taken.
   * @returns The number of records now in the thread, or `undefined` if a key was taken.
   * @throws LeaseLostError
   */
  append(records: readonly StoredRecord[], status: ThreadStatus): Promise<number | undefined>;
  /** Resolves if the lease is still held, and throws `LeaseLostError` if not. It is free while the lease is fresh. */
  confirm(): Promise<void>;
  /** Stops renewing, and lets the next run in. Never rejects. */
  release(): Promise<void>;
  /** Stops renewing, and leaves the lease to the others who share it. */
  leave(): void;
}

/** Where conversations are kept, each as an append-only log. Applications read them through `agent.threads`. */
export interface Threads {
  /** Waits for the thread's turn. Within a process, turns are given in order of arrival. */
  acquire(thread: ThreadRef, options?: AcquireOptions): Promise<ThreadLease>;
  /** The records in order, without the first `skip`. An unknown thread has none. */
  read(thread: ThreadRef, skip?: number): Promise<StoredRecord[]>;
  /** The threads that hold a record, the latest first. */
  list(options?: ListThreadsOptions): Promise<ThreadSummary[]>;
  /** Removes the thread, and says whether there was one. A run that holds it loses its lease. */
  delete(thread: ThreadRef): Promise<boolean>;
}
