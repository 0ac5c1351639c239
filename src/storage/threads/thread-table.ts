import type { ListThreadsOptions, ThreadStatus } from '../../runtime/threads';
import type { Page } from '../input';

/** A thread as it is kept. `scope` and `id` are JSON text. */
export interface ThreadRow {
  scope: string;
  id: string;
  status: ThreadStatus;
  createdAt: number;
  updatedAt: number;
}

/** One holder's lease on one thread, held or asked for. */
export interface Tenure {
  path: string;
  token: string;
  leaseMs: number;
}

export interface Claim extends Tenure, Pick<ThreadRow, 'scope' | 'id'> {
  owner: string | null;
}

export interface RecordRow {
  key: string;
  body: string;
}

/** The thread's new length, or why nothing was written. */
export type Appended = number | 'key taken' | 'lease lost';

/** What a back end does for threads. Each method is atomic. */
export interface ThreadTable {
  /** Takes the lease if it is free or has run out, and nobody else has reserved it. */
  take(claim: Claim): Promise<boolean>;
  /** Renews the lease if it has the claim's owner, and gives its token. */
  join(claim: Claim): Promise<string | undefined>;
  /** Reserves the next turn for a short time, unless another process has waited for longer. */
  reserve(tenure: Tenure, waitedMs: number): Promise<void>;
  /** Says whether the lease is still held. */
  renew(tenure: Tenure): Promise<boolean>;
  /** Gives up the lease or the reservation, and forgets a thread that has no record. */
  release(tenure: Tenure): Promise<void>;
  /** Also renews the lease. */
  append(tenure: Tenure, records: RecordRow[], status: ThreadStatus): Promise<Appended>;
  read(path: string, skip: number): Promise<string[]>;
  list(filter: Pick<ListThreadsOptions, 'scope' | 'status'>, page: Page): Promise<ThreadRow[]>;
  delete(path: string): Promise<boolean>;
}
