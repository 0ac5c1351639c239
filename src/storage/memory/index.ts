import { checkOptions, DURATION, FUNCTION } from '../../options/check-options';
import type { StoreOptions, ThreadsOptions } from '../options';
import { TableStore } from '../store/table-store';
import { Leases } from '../threads/leases';
import { TableThreads } from '../threads/table-threads';
import { MemoryItems } from './memory-items';
import { MemoryThreads } from './memory-threads';

/** A store that lasts as long as the process, and otherwise behaves as those on SQLite and PostgreSQL do. */
export class InMemoryStore extends TableStore {
  constructor(options: StoreOptions = {}) {
    checkOptions('InMemoryStore', options, { embed: FUNCTION });
    super(new MemoryItems(), options);
  }
}

/** Threads that last as long as the process, and otherwise behave as those on SQLite and PostgreSQL do. */
export class InMemoryThreads extends TableThreads {
  constructor(options: ThreadsOptions = {}) {
    checkOptions('InMemoryThreads', options, { leaseMs: DURATION });
    const table = new MemoryThreads();
    super(table, new Leases(table, options));
  }
}
