import { checkOptions, DURATION, FUNCTION } from '../../options/check-options';
import type { StoreOptions, ThreadsOptions } from '../options';
import { TableStore } from '../store/table-store';
import { TableThreads } from '../threads/table-threads';

// The main entry exports this file, and an application that keeps nothing in memory should not wait for these.
const items = (): typeof import('./memory-items') => require('./memory-items');
const threads = (): typeof import('./memory-threads') => require('./memory-threads');
const leases = (): typeof import('../threads/leases') => require('../threads/leases');

/** A store that lasts as long as the process, and otherwise behaves as those on SQLite and PostgreSQL do. */
export class InMemoryStore extends TableStore {
  constructor(options: StoreOptions = {}) {
    checkOptions('InMemoryStore', options, { embed: FUNCTION });
    super(new (items().MemoryItems)(), options);
  }
}

/** Threads that last as long as the process, and otherwise behave as those on SQLite and PostgreSQL do. */
export class InMemoryThreads extends TableThreads {
  constructor(options: ThreadsOptions = {}) {
    checkOptions('InMemoryThreads', options, { leaseMs: DURATION });
    const table = new (threads().MemoryThreads)();
    super(table, new (leases().Leases)(table, options));
  }
}
