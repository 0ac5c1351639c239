import type { ListThreadsOptions } from '../../runtime/threads';
import { slicePage } from '../input';
import type { Page } from '../input';
import type {
  Appended,
  Batch,
  Claim,
  Holder,
  Labels,
  LeaseRow,
  LeaseStatus,
  ThreadRow,
  ThreadTable,
} from '../threads/thread-table';
import { now } from '../time';

interface Entry extends ThreadRow {
  cancelledToken: string | null;
  keys: Set<string>;
  bodies: string[];
  lease?: { token: string; owner: string | null; until: number };
}

export class MemoryThreads implements ThreadTable {
  private readonly entries = new Map<string, Entry>();

  async take({ path, scope, id, token, owner, leaseMs }: Claim): Promise<boolean> {
    const entry = this.entries.get(path) ?? emptyThread(scope, id);
    if (entry.lease && entry.lease.until > now()) return false;
    entry.lease = { token, owner, until: now() + leaseMs };
    this.entries.set(path, entry);
    return true;
  }

  async join(claim: Claim): Promise<LeaseRow | undefined> {
    const lease = this.entries.get(claim.path)?.lease;
    return lease?.owner === claim.owner ? this.renew({ ...claim, token: lease.token }) : undefined;
  }

  /** There is no other process to get ahead of. */
  async reserve(): Promise<void> {}

  async renew(holder: Holder): Promise<LeaseRow | undefined> {
    const entry = this.renewed(holder);
    return entry && { token: holder.token, cancelledToken: entry.cancelledToken };
  }

  async cancel(path: string): Promise<LeaseStatus | undefined> {
    const entry = this.entries.get(path);
    if (entry?.lease) entry.cancelledToken = entry.lease.token;
    return this.lease(path);
  }

  async lease(path: string): Promise<LeaseStatus | undefined> {
    const lease = this.entries.get(path)?.lease;
    return lease && { token: lease.token, remainingMs: lease.until - now() };
  }

  async release({ path, token }: Holder): Promise<void> {
    const entry = this.entries.get(path);
    if (entry?.lease?.token !== token) return;
    entry.lease = undefined;
    if (entry.bodies.length === 0) this.entries.delete(path);
  }

  async append(holder: Holder, { records, status, title, outdated }: Batch): Promise<Appended> {
    const entry = this.renewed(holder);
    if (!entry) return 'lease lost';
    const freeKeys = new Set(records.map(({ key }) => key).filter((key) => !entry.keys.has(key)));
    if (freeKeys.size < records.length) return 'key taken';
    entry.status = status;
    if (entry.title === null || entry.title === outdated) entry.title = title;
    entry.updatedAt = now();
    if (entry.bodies.length === 0) entry.createdAt = entry.updatedAt;
    for (const { key, body } of records) {
      entry.keys.add(key);
      entry.bodies.push(body);
    }
    return { length: entry.bodies.length, token: holder.token, cancelledToken: entry.cancelledToken };
  }

  async read(path: string, skip: number): Promise<string[]> {
    return this.entries.get(path)?.bodies.slice(skip) ?? [];
  }

  async list({ scope, status }: ListThreadsOptions, page: Page): Promise<ThreadRow[]> {
    const scopeJson = scope && JSON.stringify(scope);
    const rows = [...this.entries.values()]
      .filter(
        (row) => row.bodies.length > 0 && (!scope || row.scope === scopeJson) && (!status || row.status === status),
      )
      .sort((a, b) => b.updatedAt - a.updatedAt);
    return slicePage(rows, page);
  }

  async describe(path: string): Promise<(ThreadRow & { remainingMs: number }) | undefined> {
    const entry = this.entries.get(path);
    return entry?.bodies.length ? { ...entry, remainingMs: (entry.lease?.until ?? 0) - now() } : undefined;
  }

  async update(path: string, { title, metadata }: Labels): Promise<boolean> {
    const entry = this.entries.get(path);
    if (!entry?.bodies.length) return false;
    entry.title = title ?? entry.title;
    entry.metadata = metadata ?? entry.metadata;
    return true;
  }

  async delete(path: string): Promise<boolean> {
    const length = this.entries.get(path)?.bodies.length ?? 0;
    this.entries.delete(path);
    return length > 0;
  }

  private renewed({ path, token, leaseMs }: Holder): Entry | undefined {
    const entry = this.entries.get(path);
    if (entry?.lease?.token !== token) return undefined;
    entry.lease.until = now() + leaseMs;
    return entry;
  }
}

function emptyThread(scope: string, id: string): Entry {
  return {
    scope,
    id,
    status: 'running',
    title: null,
    metadata: null,
    cancelledToken: null,
    createdAt: 0,
    updatedAt: 0,
    keys: new Set(),
    bodies: [],
  };
}
