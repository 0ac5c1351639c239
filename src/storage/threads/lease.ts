import { LeaseLostError, StorageError } from '../../errors';
import { MAX_DEPTH } from '../../json/plain-json';
import type { StoredRecord, ThreadLease, ThreadStatus } from '../../runtime/threads';
import { toJson } from '../input';
import { bounded, checkString, sortable } from '../paths';
import type { Batch, Claim, LeaseRow, RecordRow, ThreadTable } from './thread-table';

const RENEWALS = 4;
/** A record puts a few levels round values that may themselves be as deep as is allowed. */
const MAX_RECORD_DEPTH = MAX_DEPTH + 8;

/** A moment by both local clocks: the steady one stops while a machine sleeps, and the other can be set back. */
export class Moment {
  private readonly steady = performance.now();
  private readonly wall = Date.now();

  get ageMs(): number {
    return Math.max(performance.now() - this.steady, Date.now() - this.wall);
  }
}

interface Grant extends Claim {
  /** No write checks a lock, so it counts as lost as soon as it may have run out. */
  isLock: boolean;
  isClosing(): boolean;
  /** When the lease was asked for. The database started it no earlier. */
  asked: Moment;
  /** Called when this process stops holding the lease, perhaps more than once. */
  onEnd(): void;
}

export class Lease implements ThreadLease {
  readonly token: string;
  private readonly loss = new AbortController();
  private readonly cancellation = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private renewed: Moment;
  private ticksSinceRenewal = 0;
  private renewal?: Promise<void>;
  private lastAppend?: Promise<unknown>;
  private released?: Promise<void>;

  constructor(
    private readonly table: ThreadTable,
    private readonly grant: Grant,
  ) {
    this.token = grant.token;
    this.renewed = grant.asked;
    this.timer = setInterval(() => this.tick(), grant.leaseMs / RENEWALS).unref();
  }

  get cancelled(): AbortSignal {
    return this.cancellation.signal;
  }

  get isClosing(): boolean {
    return this.grant.isClosing();
  }

  get lost(): AbortSignal {
    return this.loss.signal;
  }

  async append(
    records: readonly StoredRecord[],
    status: ThreadStatus,
    title?: string,
    outdated?: string,
  ): Promise<number | undefined> {
    this.checkHeld();
    if (title !== undefined) checkString(title, 'title');
    const batch = { records: records.map(toRow), status, title: titleJson(title), outdated: titleJson(outdated) };
    const write = (): Promise<number | undefined> => this.write(batch);
    // One at a time, to keep the order of the calls. Those behind a failure share it instead of each timing out.
    const append = this.lastAppend ? this.lastAppend.then(write) : write();
    this.lastAppend = append;
    try {
      return await append;
    } finally {
      if (this.lastAppend === append) this.lastAppend = undefined;
    }
  }

  async confirm(): Promise<void> {
    this.checkHeld();
    // An answer can be stale by the time it is read, if the process froze meanwhile. Then it is asked for again.
    for (let attempt = 0; this.renewed.ageMs > this.grant.leaseMs / 2; attempt++) {
      if (attempt > 1 && this.renewed.ageMs < this.grant.leaseMs) return;
      if (attempt > 3) throw new StorageError('The database answers too slowly to hold a thread. Raise leaseMs.');
      await this.renew();
      this.checkHeld();
    }
  }

  release(): Promise<void> {
    return (this.released ??= this.giveUp());
  }

  leave(): void {
    clearInterval(this.timer);
    this.grant.onEnd();
  }

  /** Releases the lease, unless other processes may be working under it. */
  async close(): Promise<void> {
    if (this.grant.owner === null) await this.release();
    else this.leave();
  }

  lose(): void {
    if (this.released) return;
    this.leave();
    this.loss.abort(this.lostError());
  }

  cancel(): void {
    if (!this.cancelled.aborted) this.cancellation.abort(new DOMException('The run was cancelled.', 'AbortError'));
  }

  private lostError(): LeaseLostError {
    return new LeaseLostError(
      this.grant.isLock
        ? 'The call has lost its lock: it could not be renewed in time.'
        : 'The run has lost its thread: another run took it over, or it was deleted.',
    );
  }

  private tick(): void {
    if (this.grant.isLock && ++this.ticksSinceRenewal >= RENEWALS) return this.lose();
    // A renewal that fails is tried again at the next tick, and `confirm` does not count on it.
    this.renew().catch(() => {});
  }

  /** A holder that stalled past its lease learns here of a `cancel`, which has not waited for it. */
  private noteRenewal(asked: Moment, { cancelledToken }: LeaseRow): void {
    this.renewed = asked;
    this.ticksSinceRenewal = 0;
    if (cancelledToken === this.token) this.cancel();
  }

  private checkHeld(): void {
    this.lost.throwIfAborted();
    if (this.released) throw new LeaseLostError('The run has released its thread, or the storage was closed.');
  }

  private async write(batch: Batch): Promise<number | undefined> {
    const asked = new Moment();
    const outcome = await this.table.append(this.grant, batch);
    if (outcome === 'key taken') return undefined;
    if (outcome === 'lease lost') {
      this.lose();
      throw this.lost.reason ?? this.lostError();
    }
    this.noteRenewal(asked, outcome);
    return outcome.length;
  }

  private renew(): Promise<void> {
    const asked = new Moment();
    return (this.renewal ??= this.table
      .renew(this.grant)
      .then((row) => (row ? this.noteRenewal(asked, row) : this.lose()))
      .finally(() => (this.renewal = undefined)));
  }

  private async giveUp(): Promise<void> {
    clearInterval(this.timer);
    await this.lastAppend?.catch(() => {});
    // A lease that cannot be released runs out.
    if (!this.lost.aborted) await this.table.release(this.grant).catch(() => {});
    this.grant.onEnd();
  }
}

function titleJson(title: string | undefined): string | null {
  return title === undefined ? null : JSON.stringify(title);
}

function toRow(record: StoredRecord): RecordRow {
  if (typeof record?.key !== 'string') throw new StorageError('A record must have a string as its key.');
  return { key: bounded(sortable(record.key)), body: toJson(record, 'record', MAX_RECORD_DEPTH) };
}
