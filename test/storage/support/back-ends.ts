import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Libsql from 'libsql';
import type { DatabaseOptions, Storage } from 'toolwright/sqlite';
import { InMemoryStore, InMemoryThreads } from 'toolwright';
import { createSchema, describeWithPostgres, queryPostgres } from '../../support/postgres';
import { openAt } from './open-at';

type Open = (options?: DatabaseOptions) => Promise<Storage>;

/** An empty database that lasts for one test. */
export interface TestDatabase {
  kind: 'SQLite' | 'PostgreSQL';
  /** A path or a URL. */
  location: string;
  /** Each storage has its own connections and waiting lines, as another process would. */
  open: Open;
  sql(text: string): Promise<any[]>;
}

const cleanups: (() => unknown)[] = [];

afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function afterTest(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'toolwright-'));
  afterTest(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function opener(location: string): Open {
  return async (options) => {
    const storage = await openAt(location, options);
    afterTest(() => storage.close({ timeoutMs: 0 }));
    return storage;
  };
}

export async function sqliteDatabase(): Promise<TestDatabase> {
  const location = join(temporaryFolder(), 'test.db');
  const sql = async (text: string) => {
    const connection = new Libsql(location, { timeout: 10_000 });
    try {
      return text.startsWith('SELECT') ? connection.prepare(text).all() : (connection.exec(text), []);
    } finally {
      connection.close();
    }
  };
  return { kind: 'SQLite', location, open: opener(location), sql };
}

export async function postgresDatabase(): Promise<TestDatabase> {
  const { url, drop } = await createSchema();
  afterTest(drop);
  return { kind: 'PostgreSQL', location: url, open: opener(url), sql: (text) => queryPostgres(url, text) };
}

export function onEachDatabase(subject: string, suite: (create: () => Promise<TestDatabase>) => void) {
  describe(`${subject} on SQLite`, () => suite(sqliteDatabase));
  describeWithPostgres(`${subject} on PostgreSQL`, () => suite(postgresDatabase));
}

export function onEachBackEnd(subject: string, suite: (open: Open) => void) {
  describe(`${subject} in memory`, () =>
    suite(async (options) => ({
      store: new InMemoryStore({ embed: options?.embed }),
      threads: new InMemoryThreads({ leaseMs: options?.leaseMs }),
      close: async () => {},
    })));
  onEachDatabase(subject, (create) => suite(async (options) => (await create()).open(options)));
}
