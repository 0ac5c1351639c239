import { StorageError } from '../../errors';
import type { Database } from './database';

const FORMAT_VERSION = 1;

/** The column types that differ between databases. */
interface ColumnTypes {
  serial: string;
  /** Text that compares by its bytes. */
  ascii: string;
  json: string;
}

/** The tables of the current format. docs/storage.md explains each column. */
export function tablesSql({ serial, ascii, json }: ColumnTypes): string {
  return `
CREATE TABLE toolwright_format (version integer NOT NULL);
INSERT INTO toolwright_format VALUES (${FORMAT_VERSION});
CREATE TABLE toolwright_threads (
  number ${serial} PRIMARY KEY,
  path ${ascii} NOT NULL UNIQUE,
  scope text NOT NULL,
  id text NOT NULL,
  status text NOT NULL DEFAULT 'running',
  length integer NOT NULL DEFAULT 0,
  created_at double precision,
  updated_at double precision,
  token text,
  owner text,
  lease_until double precision NOT NULL,
  next_token text,
  next_since double precision,
  next_until double precision NOT NULL DEFAULT 0
);
CREATE INDEX toolwright_threads_status ON toolwright_threads (status, path);
CREATE TABLE toolwright_records (
  thread bigint NOT NULL REFERENCES toolwright_threads ON DELETE CASCADE,
  position integer NOT NULL,
  key ${ascii} NOT NULL,
  body text NOT NULL,
  PRIMARY KEY (thread, position),
  UNIQUE (thread, key)
);
CREATE TABLE toolwright_items (
  number ${serial} PRIMARY KEY,
  path ${ascii} NOT NULL UNIQUE,
  namespace text NOT NULL,
  key text NOT NULL,
  created_at double precision NOT NULL,
  updated_at double precision NOT NULL,
  expires_at double precision,
  fields ${json} NOT NULL,
  terms ${json} NOT NULL,
  value text NOT NULL,
  vector text
);
CREATE INDEX toolwright_items_expiry ON toolwright_items (expires_at) WHERE expires_at IS NOT NULL;`;
}

/** Creates the tables unless they exist, and refuses those of another format. */
export async function prepareTables(database: Database): Promise<void> {
  const hasTables = async (): Promise<boolean> => (await database.query(database.dialect.findTables)).length > 0;
  if (!(await hasTables())) {
    // Of several processes that start at once, the database lets one succeed, and the others find its tables.
    await database.createTables().catch(async (error) => {
      if (!(await hasTables())) throw error;
    });
  }
  const [format] = await database.query<{ version: number }>('SELECT version FROM toolwright_format');
  if (format?.version === FORMAT_VERSION) return;
  throw new StorageError(
    format?.version > FORMAT_VERSION
      ? `The database has format ${format.version}, and this version of toolwright reads format ${FORMAT_VERSION}. Upgrade toolwright.`
      : 'The table toolwright_format holds no known version. Restore the database from a backup.',
  );
}
