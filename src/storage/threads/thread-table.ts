import type { ListThreadsOptions, ThreadStatus } from '../../runtime/threads';
import type { Page } from '../input';

export const STATUSES: ThreadStatus[] = ['running', 'approval', 'external', 'finished', 'failed', 'cancelled'];

/** As JSON text. */
export interface Labels {
  title: string | null;
  metadata: string | null;
}

/** A thread as it is kept. `scope` and `id` are JSON text. */
export interface ThreadRow extends Labels {
  scope: string;
  id: string;
  status: ThreadStatus;
  createdAt: number;
  updatedAt: number;
}

/** One who holds the lease on a thread, or asks for it. */
export interface Holder {
  path: string;
  token: string;
  leaseMs: number;
}

export interface Claim extends Holder, Pick<ThreadRow, 'scope' | 'id'> {
  owner: string | null;
}

/** A lease that has just been renewed. It is cancelled if the two tokens are the same. */
export interface LeaseRow {
  token: string;
  cancelledToken: string | null;
}

export interface LeaseStatus {
  token: string;
  /** 0 or less once the lease has run out. */
  remainingMs: number;
}

export interface RecordRow {
  key: string;
  body: string;
}

export interface Batch extends Pick<ThreadRow, 'status' | 'title'> {
  records: RecordRow[];
  /** A stored title that gives way to `title`. */
  outdated: string | null;
}

/** The thread's new length, or why nothing was written. */
export type Appended = (LeaseRow & { length: number }) | 'key taken' | 'lease lost';

/** What a back end does for threads. Each method is atomic. */
export interface ThreadTable {
  /** Takes the lease if it is free or has run out, and nobody else has reserved it. */
  take(claim: Claim): Promise<boolean>;
  /** Renews the lease if it has the claim's owner. */
  join(claim: Claim): Promise<LeaseRow | undefined>;
  /** Reserves the next turn for a short time, unless another process has waited for longer. */
  reserve(holder: Holder, waitedMs: number): Promise<void>;
  /** Gives nothing if the lease is lost. */
  renew(holder: Holder): Promise<LeaseRow | undefined>;
  /** Gives up the lease or the reservation, and forgets a thread that has no record. */
  release(holder: Holder): Promise<void>;
  lease(path: string): Promise<LeaseStatus | undefined>;
  /** Marks the lease, even one that has run out, since its holder may wake. */
  cancel(path: string): Promise<LeaseStatus | undefined>;
  /** The tokens of all the cancelled leases that have not run out. For a back end that other processes share. */
  cancelledTokens?(): Promise<string[]>;
  /** Also renews the lease. */
  append(holder: Holder, batch: Batch): Promise<Appended>;
  read(path: string, skip: number): Promise<string[]>;
  list(filter: Pick<ListThreadsOptions, 'scope' | 'status'>, page: Page): Promise<ThreadRow[]>;
  describe(path: string): Promise<(ThreadRow & Pick<LeaseStatus, 'remainingMs'>) | undefined>;
  /** Leaves a label that is given as null. */
  update(path: string, labels: Labels): Promise<boolean>;
  delete(path: string): Promise<boolean>;
}
