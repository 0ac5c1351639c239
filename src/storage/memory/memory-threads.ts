import type { ListThreadsOptions, ThreadStatus } from '../../runtime/threads';
import { slicePage } from '../input';
import type { Page } from '../input';
import type { Appended, Claim, RecordRow, Tenure, ThreadRow, ThreadTable } from '../threads/thread-table';
import { now } from '../time';

interface Entry extends ThreadRow {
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

  async join(claim: Claim): Promise<string | undefined> {
    const lease = this.entries.get(claim.path)?.lease;
    if (lease?.owner !== claim.owner) return undefined;
    this.renewed({ ...claim, token: lease.token });
    return lease.token;
  }

  /** There is no other process to get ahead of. */
  async reserve(): Promise<void> {}

  async renew(tenure: Tenure): Promise<boolean> {
    return this.renewed(tenure) !== undefined;
  }

  async release({ path, token }: Tenure): Promise<void> {
    const entry = this.entries.get(path);
    if (entry?.lease?.token !== token) return;
    entry.lease = undefined;
    if (entry.bodies.length === 0) this.entries.delete(path);
  }

  async append(tenure: Tenure, records: RecordRow[], status: ThreadStatus): Promise<Appended> {
    const entry = this.renewed(tenure);
    if (!entry) return 'lease lost';
    const freeKeys = new Set(records.map(({ key }) => key).filter((key) => !entry.keys.has(key)));
    if (freeKeys.size < records.length) return 'key taken';
    entry.status = status;
    entry.updatedAt = now();
    if (entry.bodies.length === 0) entry.createdAt = entry.updatedAt;
    for (const { key, body } of records) {
      entry.keys.add(key);
      entry.bodies.push(body);
    }
    return entry.bodies.length;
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

  async delete(path: string): Promise<boolean> {
    const length = this.entries.get(path)?.bodies.length ?? 0;
    this.entries.delete(path);
    return length > 0;
  }

  private renewed({ path, token, leaseMs }: Tenure): Entry | undefined {
    const entry = this.entries.get(path);
    if (entry?.lease?.token !== token) return undefined;
    entry.lease.until = now() + leaseMs;
    return entry;
  }
}

function emptyThread(scope: string, id: string): Entry {
  return { scope, id, status: 'running', createdAt: 0, updatedAt: 0, keys: new Set(), bodies: [] };
}
