import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentExecutor } from '../agent/steps';
import { requireOptional } from '../errors/require-optional';
import { openRunDatabase } from '../storage/runs/run-database';
import { createActivities } from './activities';
import { temporalSettingsOf } from './options';
import type { TemporalOptions } from './options';
import { RunQueue } from './run-queue';
import type { Stored } from './run-request';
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
  const database = await openRunDatabase<Stored>(agent.threads, settings);
  const connection = await NativeConnection.connect(settings.connection).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  const stopped = new AbortController();
  const close = async (): Promise<void> => {
    await database.close();
    await connection.close();
  };

  const { runs: table, stepLeases } = database;
  const queue = new RunQueue(database.queue, new Client({ connection, namespace }), settings);
  const watcher = new RunWatcher(table, CANCEL_POLL_MS);
  const parts = { agent, settings, table, queue, watcher, stepLeases };
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowsPath: require.resolve('./workflow'),
    activities: createActivities({ ...parts, threads: agent.threads!, shutdown: stopped }),
    maxConcurrentActivityTaskExecutions: settings.maxConcurrentSteps,
    shutdownGraceTime: settings.shutdownGraceMs,
    // With Temporal's default, a takeover takes three times as long.
    stickyQueueScheduleToStartTimeout: 1000,
    // The steps space their own heartbeats, and none is to be held back.
    maxHeartbeatThrottleInterval: Math.floor(settings.takeoverMs / 4),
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
      const upkeep = keepUp(queue, settings.keepRunsMs, stopped.signal);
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
async function keepUp(queue: RunQueue, keepRunsMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await Promise.allSettled([queue.deliverOverdue(), queue.table.removeExpired(keepRunsMs)]);
    await sleep(UPKEEP_MS, undefined, { signal }).catch(() => {});
  }
}
