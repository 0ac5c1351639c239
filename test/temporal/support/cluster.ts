import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { createClient } from 'toolwright/temporal';
import { queryPostgres } from '../../support/postgres';
import { openAgent, Stage } from './agent';
import { startServers } from './servers.cjs';

/** A message that tells the test model what to reply. */
export const script = (...steps) => JSON.stringify(steps);

export async function eventually<Value>(check: () => Value | Promise<Value>): Promise<Value> {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(25)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`This never came true: ${check}`);
}

/** The text that a reader shows who starts again at each `reset`. */
export const shownText = (events) =>
  events.reduce((text, event) => (event.type === 'reset' ? '' : event.type === 'text' ? text + event.text : text), '');

/** Reads a stream in the background. */
export function listen(stream) {
  const events = [];
  const ended = (async () => {
    for await (const event of stream) events.push(event);
    return events.at(-1).result;
  })();
  return { events, ended };
}

export async function startCluster() {
  const servers = await startServers();
  const stage = new Stage(servers.directory);
  const closers = [];
  let workers = [];

  return {
    ...servers,
    stage,
    noted: (what, label, count = 1) => eventually(() => stage.notes(what, label)[count - 1]),

    /** Starts workers until the queue has so many, and gives them all. */
    async workers(count, queue = 'plain') {
      const onQueue = () => workers.filter((worker) => worker.queue === queue);
      while (onQueue().length < count) {
        const worker = Object.assign(servers.launch(join(__dirname, 'worker.ts'), queue), { queue });
        worker.exited.then(() => (workers = workers.filter((other) => other !== worker)));
        workers.push(worker);
      }
      return Promise.all(onQueue().map((worker) => worker.printed('ready')));
    },
    workerOf: ({ pid }) => workers.find((worker) => worker.pid === pid),

    async connect(queue = 'plain', overrides = {}) {
      const { agent, options, close } = await openAgent(queue, servers.environment, overrides);
      closers.push(close);
      const client = await createClient(agent, options);
      closers.push(() => client.close());
      return { agent, client, options };
    },

    workflowOf: async ({ id }) =>
      (await queryPostgres(servers.url, `SELECT workflow FROM toolwright_runs WHERE id = '${id}'`))[0].workflow,

    async temporal() {
      const connection = await Connection.connect({ address: servers.address });
      closers.push(() => connection.close());
      return new Client({ connection });
    },

    async stop() {
      await Promise.allSettled(closers.map((close) => close()));
      await servers.stop();
    },
  };
}

/** The events of each execution of a workflow, as text in which payloads can be read. */
export async function historiesOf(temporal: Client, workflowId: string) {
  const histories = [];
  for (let runId: string | undefined; runId !== '';) {
    const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    histories.unshift({ length: events.length, text: JSON.stringify(events.map(readable)) });
    runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId ?? '';
  }
  return histories;
}

function readable(value) {
  if (ArrayBuffer.isView(value)) return Buffer.from(value as Uint8Array).toString();
  if (typeof value !== 'object' || value === null) return value;
  return Object.values(value).map(readable);
}
