import type { AgentExecutor } from '../agent/steps';
import { requireOptional } from '../errors/require-optional';
import { openRunDatabase } from '../storage/runs/run-database';
import { AgentClient } from './agent-client';
import { temporalSettingsOf } from './options';
import type { TemporalOptions } from './options';
import { RunQueue } from './run-queue';
import type { Stored } from './run-request';
import { RunWatcher } from './run-watcher';

const POLL_MS = 25;

/**
 * Connects to the workers of an agent. Give it the same agent and options as `createWorker`.
 *
 * @example const client = await createClient(agent, { taskQueue: 'advisor', postgres: url });
 */
export async function createClient<Context extends object, State extends object, Output>(
  executor: AgentExecutor<Context, State, Output>,
  options: TemporalOptions,
): Promise<AgentClient<Context, State, Output>> {
  const settings = temporalSettingsOf(options, 'createClient');
  const { Client, Connection } = requireOptional<typeof import('@temporalio/client')>(
    () => require('@temporalio/client'),
    'createClient',
    '@temporalio/client',
  );
  const database = await openRunDatabase<Stored>(executor.settings.threads, settings);
  const connection = await Connection.connect(settings.connection).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  const table = database.runs;
  return new AgentClient(executor, {
    agent: executor.settings,
    table,
    watcher: new RunWatcher(table, POLL_MS),
    queue: new RunQueue(database.queue, new Client({ connection, namespace: settings.namespace }), settings),
    async disconnect(): Promise<void> {
      await database.close();
      await connection.close();
    },
  });
}
