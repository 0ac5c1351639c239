import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentExecutor } from '../agent/steps';
import { requireOptional } from '../errors/require-optional';
import { SqlThreads } from '../storage/sql/sql-threads';
import { Leases } from '../storage/threads/leases';
import { TableThreads } from '../storage/threads/table-threads';
import { createActivities } from './activities';
import { temporalSettingsOf } from './options';
import type { TemporalOptions } from './options';
import { openRunDatabase } from './run-database';
import { RunQueue } from './run-queue';
import { RunTable } from './run-table';
import { RunWatcher } from './run-watcher';

const CANCEL_POLL_MS = 250;
const UPKEEP_MS = 2000;
const PACKAGES = '@temporalio/worker @temporalio/workflow @temporalio/activity @temporalio/client';

/** One process's share of an agent's runs. */
export interface AgentWorker {
  /** Takes steps until SIGTERM, SIGINT or `shutdown`. It resolves when those under way have finished. */
  run(): Promise<void>;
  /** Takes no more steps. Await `run` for the end. */
  shutdown(): void;
}

/**
 * Makes a Temporal worker of an agent whose threads are in PostgreSQL. Start as many as you need.
 *
 * @example await (await createWorker(agent, { taskQueue: 'advisor', postgres: url })).run();
 */
export async function createWorker<Context extends object, State extends object, Output>(
  { settings: agent }: AgentExecutor<Context, State, Output>,
  options: TemporalOptions,
): Promise<AgentWorker> {
  const settings = temporalSettingsOf(options, 'createWorker');
  const { taskQueue, namespace } = settings;
  const { Client, NativeConnection, Worker } = requireOptional(loadTemporal, 'createWorker', PACKAGES);
  const database = await openRunDatabase(agent, settings.postgres);
  const connection = await NativeConnection.connect(settings.connection).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  const threadTable = new SqlThreads(database);
  const leases = new Leases(threadTable, { leaseMs: settings.takeoverMs });
  const stepLeases = new TableThreads(threadTable, leases);
  const close = async (): Promise<void> => {
    await leases.close(0);
    await database.close();
    await connection.close();
  };

  const table = new RunTable(database);
  const queue = new RunQueue(database, new Client({ connection, namespace }), settings);
  const watcher = new RunWatcher(table, CANCEL_POLL_MS);
  const parts = { agent, settings, table, queue, watcher, stepLeases };
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowsPath: require.resolve('./workflow'),
    activities: createActivities({ ...parts, threads: agent.threads!, shutdown: new AbortController() }),
    maxConcurrentActivityTaskExecutions: settings.maxConcurrentSteps,
    shutdownGraceTime: settings.shutdownGraceMs,
    // With Temporal's defaults for these two, a takeover takes three times as long.
    stickyQueueScheduleToStartTimeout: 1000,
    maxHeartbeatThrottleInterval: Math.min(1000, settings.takeoverMs / 4),
  }).catch(async (error: unknown) => {
    await close();
    throw error;
  });

  let isShutDown = false;
  const shutdown = (): void => {
    isShutDown = true;
    if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  return {
    shutdown,
    async run(): Promise<void> {
      const stopped = new AbortController();
      const upkeep = keepUp(queue, stopped.signal);
      try {
        const running = worker.run();
        if (isShutDown) shutdown();
        await running;
      } finally {
        stopped.abort();
        await upkeep;
        await close();
      }
    },
  };
}

type Temporal = Pick<typeof import('@temporalio/client'), 'Client'> &
  Pick<typeof import('@temporalio/worker'), 'NativeConnection' | 'Worker'>;

function loadTemporal(): Temporal {
  const { NativeConnection, Worker } = require('@temporalio/worker');
  require.resolve('@temporalio/workflow');
  require.resolve('@temporalio/activity');
  return { Client: require('@temporalio/client').Client, NativeConnection, Worker };
}

/** What fails here is tried again at the next turn. */
async function keepUp(queue: RunQueue, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await Promise.allSettled([queue.deliverOverdue(), queue.removeExpired()]);
    await sleep(UPKEEP_MS, undefined, { signal }).catch(() => {});
  }
}
