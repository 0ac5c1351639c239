import { isPlainObject } from '../../json/plain-json';
import { checkOptions } from '../../options/check-options';
import type { OptionRules, Rule } from '../../options/check-options';
import type { Locks } from '../../runtime/locks';
import type {
  AcquireOptions,
  ListThreadsOptions,
  StoredRecord,
  ThreadLabels,
  ThreadLease,
  ThreadRef,
  Threads,
  ThreadStatus,
  ThreadSummary,
} from '../../runtime/threads';
import { StorageError } from '../../errors';
import { pageOf, toJson } from '../input';
import { checkSegments, checkString, pathOf } from '../paths';
import type { Leases } from './leases';
import { STATUSES } from './thread-table';
import type { ThreadRow, ThreadTable } from './thread-table';

const MAX_METADATA_BYTES = 64 * 1024;
const STATUS: Rule = [(value) => STATUSES.includes(value as ThreadStatus), `one of: ${STATUSES.join(', ')}`];
const LABEL_RULES: OptionRules<ThreadLabels> = {
  title: [(value) => typeof value === 'string' && value.length <= 1000, 'a text of at most 1,000 characters'],
  metadata: [isPlainObject, 'a plain object'],
};

/** The threads of every back end: all that does not depend on where the rows are. */
export class TableThreads implements Threads {
  /** @internal */
  readonly locks?: Locks;
  readonly #table: ThreadTable;
  readonly #leases: Leases;

  constructor(table: ThreadTable, leases: Leases, locks?: Locks) {
    this.#table = table;
    this.#leases = leases;
    this.locks = locks;
  }

  async acquire(thread: ThreadRef, { signal, owner }: AcquireOptions = {}): Promise<ThreadLease> {
    const wanted = {
      path: threadPath(thread),
      scope: JSON.stringify(thread.scope),
      id: JSON.stringify(thread.id),
      owner: owner === undefined ? null : JSON.stringify(owner),
    };
    return await this.#leases.acquire(wanted, signal);
  }

  async read(thread: ThreadRef, skip = 0): Promise<StoredRecord[]> {
    const bodies = await this.#table.read(threadPath(thread), pageOf('threads.read', { offset: skip }).offset);
    return bodies.map((body) => JSON.parse(body));
  }

  async list({ scope, status, ...page }: ListThreadsOptions = {}): Promise<ThreadSummary[]> {
    if (scope !== undefined) checkSegments(scope, 'scope');
    checkOptions('threads.list', { status }, { status: STATUS });
    const rows = await this.#table.list({ scope, status }, pageOf('threads.list', page));
    return rows.map(toSummary);
  }

  async describe(thread: ThreadRef): Promise<(ThreadSummary & { isHeld: boolean }) | null> {
    const row = await this.#table.describe(threadPath(thread));
    return row ? { ...toSummary(row), isHeld: row.remainingMs > 0 } : null;
  }

  async update(thread: ThreadRef, labels: ThreadLabels): Promise<boolean> {
    checkOptions('threads.update', labels, LABEL_RULES);
    const title = labels.title === undefined ? null : JSON.stringify(labels.title);
    const metadata = labels.metadata === undefined ? null : toJson(labels.metadata, 'metadata');
    if (metadata && Buffer.byteLength(metadata) > MAX_METADATA_BYTES) {
      throw new StorageError("A thread's metadata may take at most 64 KiB as JSON.");
    }
    return this.#table.update(threadPath(thread), { title, metadata });
  }

  async cancel(thread: ThreadRef): Promise<boolean> {
    return this.#leases.cancel(threadPath(thread));
  }

  async delete(thread: ThreadRef): Promise<boolean> {
    const path = threadPath(thread);
    const holders = this.#leases.heldOn(path);
    const existed = await this.#table.delete(path);
    for (const lease of holders) lease.lose();
    return existed;
  }
}

function threadPath({ scope, id }: ThreadRef): string {
  checkSegments(scope, 'scope');
  checkString(id, 'thread id');
  return pathOf(scope, id);
}

function toSummary(row: ThreadRow): ThreadSummary {
  return {
    scope: JSON.parse(row.scope),
    id: JSON.parse(row.id),
    status: row.status,
    ...(row.title !== null && { title: JSON.parse(row.title) }),
    ...(row.metadata !== null && { metadata: JSON.parse(row.metadata) }),
    createdAt: new Date(row.createdAt),
    updatedAt: new Date(row.updatedAt),
  };
}
