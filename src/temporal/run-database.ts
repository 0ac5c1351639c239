import { randomUUID } from 'node:crypto';
import type { AgentSettings } from '../agent/steps';
import { StorageError, UsageError } from '../errors';
import type { PostgresPool } from '../storage/postgres/pool';
import { PostgresDatabase } from '../storage/postgres/postgres-database';
import type { Database } from '../storage/sql/database';

const FORMAT_VERSION = 1;

/** No application can have this scope, since its part is empty. */
export const HIDDEN_SCOPE = [''];

/** docs/temporal.md explains each column. */
const TABLES = `
CREATE TABLE toolwright_runs_format (version integer NOT NULL);
INSERT INTO toolwright_runs_format VALUES (${FORMAT_VERSION});
CREATE TABLE toolwright_runs (
  id text PRIMARY KEY,
  number bigint GENERATED ALWAYS AS IDENTITY,
  queue text NOT NULL,
  workflow text NOT NULL,
  message text,
  address text NOT NULL,
  options text,
  opening text,
  deliver_at double precision NOT NULL,
  lease text,
  first_record integer,
  turn text,
  thread bigint REFERENCES toolwright_threads ON DELETE CASCADE,
  temporary boolean NOT NULL,
  retries jsonb NOT NULL DEFAULT '{}',
  batches integer NOT NULL DEFAULT 0,
  cancelled boolean NOT NULL DEFAULT false,
  failure text,
  failed_call integer,
  length integer,
  ended_at double precision
);
CREATE INDEX toolwright_runs_workflow ON toolwright_runs (workflow, number);
CREATE INDEX toolwright_runs_thread ON toolwright_runs (thread);
CREATE INDEX toolwright_runs_ended ON toolwright_runs (queue, ended_at);
CREATE UNIQUE INDEX toolwright_runs_message ON toolwright_runs (workflow, message)
  WHERE ended_at IS NULL AND NOT cancelled;
CREATE TABLE toolwright_run_events (
  run text NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
  batch integer NOT NULL,
  body text NOT NULL,
  PRIMARY KEY (run, batch)
);`;

/** Connects to the database of the agent's threads, and creates the tables for runs if they are missing. */
export async function openRunDatabase(agent: AgentSettings, postgres: string | PostgresPool): Promise<Database> {
  const database = await PostgresDatabase.connect(postgres, {});
  try {
    if (!(await holdsThreads(database, agent))) {
      throw new UsageError(
        "On Temporal, the agent's threads must be in the database that `postgres` names. " +
          'Give the agent the threads of openPostgres, with the same URL or pool.',
      );
    }
    await prepareTables(database);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** Takes a lease through the agent, and looks for it here. */
async function holdsThreads(database: Database, { threads }: AgentSettings): Promise<boolean> {
  if (!threads || !(await hasTable(database, 'toolwright_threads'))) return false;
  const lease = await threads.acquire({ scope: HIDDEN_SCOPE, id: randomUUID() });
  try {
    const sql = "SELECT 1 FROM toolwright_threads WHERE status = 'running' AND lease_token = $token";
    return (await database.query(sql, { token: lease.token })).length > 0;
  } finally {
    await lease.release();
  }
}

async function prepareTables(database: Database): Promise<void> {
  const isPrepared = (): Promise<boolean> => hasTable(database, 'toolwright_runs_format');
  // It fails when another process has created them first.
  const failure = (await isPrepared()) || (await database.query(TABLES).catch((error: unknown) => error));
  if (failure instanceof StorageError && !(await isPrepared())) throw failure;
  const [format] = await database.query<{ version: number }>('SELECT version FROM toolwright_runs_format');
  if (format?.version === FORMAT_VERSION) return;
  throw new StorageError(
    `The tables for runs have format ${format?.version}, and this version of toolwright reads format ${FORMAT_VERSION}. Upgrade toolwright.`,
  );
}

async function hasTable(database: Database, name: string): Promise<boolean> {
  const sql = 'SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $name';
  return (await database.query(sql, { name })).length > 0;
}
