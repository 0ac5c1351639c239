// A new database passes through every format, so it equals one that was upgraded. docs/storage.md explains each column.

/** The column types that differ between databases. */
interface ColumnTypes {
  serial: string;
  /** Text that compares by its bytes. */
  ascii: string;
  json: string;
}

export function format1({ serial, ascii, json }: ColumnTypes): string {
  return `
CREATE TABLE toolwright_format (version integer NOT NULL);
INSERT INTO toolwright_format VALUES (1);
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

/** Enough of a scope to tell tenants apart, and little enough for an index. */
export const scopeStart = (scope: string): string => `substr(${scope}, 1, 200)`;

/**
 * The new names make a process that knows only format 1 fail at whatever it would do with a thread.
 * When it asks for a lease, the name of the constraint tells it why. No table is added, so grants stay good.
 */
export const FORMAT_2 = `
ALTER TABLE toolwright_threads RENAME COLUMN token TO lease_token;
ALTER TABLE toolwright_threads RENAME COLUMN length TO record_count;
ALTER TABLE toolwright_records RENAME COLUMN body TO record;
ALTER TABLE toolwright_threads ADD COLUMN token text
  CONSTRAINT "The database has a newer format. Upgrade toolwright." CHECK (token IS NULL);
ALTER TABLE toolwright_threads ADD COLUMN cancelled_token text;
ALTER TABLE toolwright_threads ADD COLUMN title text;
ALTER TABLE toolwright_threads ADD COLUMN metadata text;
ALTER TABLE toolwright_threads ADD COLUMN abbreviated integer NOT NULL DEFAULT 0;
DROP INDEX toolwright_threads_status;
UPDATE toolwright_threads SET abbreviated = record_count;
CREATE INDEX toolwright_threads_status ON toolwright_threads (status, updated_at, number);
CREATE INDEX toolwright_threads_scope ON toolwright_threads (${scopeStart('scope')}, status, updated_at, number)
  WHERE updated_at IS NOT NULL;
CREATE INDEX toolwright_threads_cancelled ON toolwright_threads (cancelled_token) WHERE cancelled_token IS NOT NULL;`;
