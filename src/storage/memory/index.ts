import type { StoreOptions, ThreadsOptions } from '../options';
import { TableStore } from '../store/table-store';
import { TableThreads } from '../threads/table-threads';
import { MemoryItems } from './memory-items';
import { MemoryThreads } from './memory-threads';

/** A store that lasts as long as the process, and otherwise behaves as those on SQLite and PostgreSQL do. */
export class InMemoryStore extends TableStore {
  constructor(options: StoreOptions = {}) {
    super(new MemoryItems(), options);
  }
}

/** Threads that last as long as the process, and otherwise behave as those on SQLite and PostgreSQL do. */
export class InMemoryThreads extends TableThreads {
  constructor(options: ThreadsOptions = {}) {
    super(new MemoryThreads(), options);
  }
}
