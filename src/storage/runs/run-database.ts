import { randomUUID } from 'node:crypto';
import { UsageError } from '../../errors';
import type { Threads } from '../../runtime/threads';
import type { PostgresPool } from '../postgres/pool';
import { PostgresDatabase } from '../postgres/postgres-database';
import { SCHEMAS } from '../postgres/schema';
import type { Database } from '../sql/database';
import { prepareTables } from '../sql/format';
import { SqlThreads } from '../sql/sql-threads';
import { Leases } from '../threads/leases';
import { TableThreads } from '../threads/table-threads';
import { QueueTable } from './queue-table';
import { HIDDEN_SCOPE } from './run-address';
import type { RunData } from './run-address';
import { RunTable } from './run-table';

/** docs/temporal.md explains each column. */
const TABLES = `
CREATE TABLE toolwright_runs_format (version integer NOT NULL);
INSERT INTO toolwright_runs_format VALUES (1);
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

const TO_FORMAT_2 = `
ALTER TABLE toolwright_run_events ADD COLUMN key text;
CREATE UNIQUE INDEX toolwright_run_events_key ON toolwright_run_events (key) WHERE key IS NOT NULL;`;

interface RunDatabase<Data extends RunData> {
  runs: RunTable<Data>;
  queue: QueueTable<Data>;
  /** Gives each step a lease of its own, as long as `takeoverMs`. */
  stepLeases: Threads;
  close(): Promise<void>;
}

/** Connects to the database of the threads, and creates the tables for runs beside theirs if they are missing. */
export async function openRunDatabase<Data extends RunData>(
  threads: Threads | undefined,
  { postgres, taskQueue, takeoverMs }: { postgres: string | PostgresPool; taskQueue: string; takeoverMs: number },
): Promise<RunDatabase<Data>> {
  const database = await PostgresDatabase.connect(postgres, { schema: threads && SCHEMAS.get(threads) });
  try {
    if (!threads || !(await holds(database, threads))) {
      throw new UsageError(
        "On Temporal, the agent's threads must be in the database that `postgres` names. " +
          'Give the agent the threads of openPostgres, with the same URL or pool.',
      );
    }
    await prepareTables(database, {
      versionTable: 'toolwright_runs_format',
      steps: [({ script }) => script(TABLES), ({ script }) => script(TO_FORMAT_2)],
      remedy: 'await (await createClient(agent, options)).close()',
    });
  } catch (error) {
    await database.close();
    throw error;
  }
  const threadTable = new SqlThreads(database);
  const leases = new Leases(threadTable, { leaseMs: takeoverMs });
  return {
    runs: new RunTable(database),
    queue: new QueueTable(database, taskQueue),
    stepLeases: new TableThreads(threadTable, leases),
    close: () => leases.close(0).then(() => database.close()),
  };
}

/** Takes a lease through the threads, and looks for it here. */
async function holds(database: Database, threads: Threads): Promise<boolean> {
  if ((await database.query(database.findTable, { name: 'toolwright_threads' })).length === 0) return false;
  const lease = await threads.acquire({ scope: HIDDEN_SCOPE, id: randomUUID() });
  try {
    const sql = "SELECT 1 FROM toolwright_threads WHERE status = 'running' AND lease_token = $token";
    return (await database.query(sql, { token: lease.token })).length > 0;
  } finally {
    await lease.release();
  }
}
