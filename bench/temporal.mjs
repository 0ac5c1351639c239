// Turns a second for 200 concurrent threads with one and with two workers, and the time of a takeover.
// It starts and stops its own servers on loopback. Run `npm run build` first.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createAgent, createTool } from '../dist/index.js';
import { openPostgres } from '../dist/storage/postgres/index.js';
import { createClient, createWorker } from '../dist/temporal/index.js';
import { startServers } from '../test/temporal/support/servers.cjs';

const THREADS = 200;
const TURNS = 3;
const TAKEOVERS = 3;

/** Calls the tool that the user names, and then answers with its result. Neither takes any time. */
const model = {
  async generate({ messages }) {
    const { role, content } = messages.at(-1);
    if (role === 'tool') return { message: { role: 'assistant', content }, finish: 'stop' };
    const toolCalls = [{ id: `call_${messages.length}`, name: content, args: {} }];
    return { message: { role: 'assistant', content: '', toolCalls }, finish: 'tool_calls' };
  },
};

const tool = (name, run) => createTool({ name, description: name, schema: { type: 'object' }, idempotent: true, run });

async function open({ DATABASE_URL, TEMPORAL_ADDRESS }) {
  const { threads, close } = await openPostgres(DATABASE_URL);
  const hang = (_args, { streamWriter, signal }) => (streamWriter(process.pid), sleep(120_000, 'late', { signal }));
  const agent = createAgent({ model, toolkits: [tool('ping', () => 'pong'), tool('hang', hang)], threads });
  return {
    agent,
    close,
    options: { taskQueue: 'bench', postgres: DATABASE_URL, connection: { address: TEMPORAL_ADDRESS } },
  };
}

async function work() {
  const { agent, options } = await open(process.env);
  const worker = await createWorker(agent, options);
  process.on('disconnect', () => process.exit(1));
  console.log('ready');
  await worker.run();
}

/** Each thread sends its next message when it has the answer to the last. */
async function turnsPerSecond(client, { threads, turns }) {
  const started = performance.now();
  const converse = async () => {
    const threadId = crypto.randomUUID();
    for (let turn = 1; turn <= turns; turn++) {
      const { output, messages } = await client.invoke('ping', { threadId });
      if (output !== 'pong' || messages.length !== 4 * turn) throw new Error(`Turn ${turn} went wrong: ${output}`);
    }
  };
  await Promise.all(Array.from({ length: threads }, converse));
  return (threads * turns * 1000) / (performance.now() - started);
}

/** From SIGKILL until the client hears that the tool runs on the other worker. */
async function takeoverSeconds(client, workers) {
  let killedAt;
  for await (const event of client.stream('hang')) {
    if (event.type !== 'progress') continue;
    if (killedAt) return (performance.now() - killedAt) / 1000;
    await sleep(1000);
    const [holder] = workers.splice(
      workers.findIndex(({ pid }) => pid === event.data),
      1,
    );
    killedAt = performance.now();
    await holder.end('SIGKILL');
  }
  throw new Error('The run ended without a takeover.');
}

async function measure(servers) {
  const { agent, options, close } = await open(servers.environment);
  const client = await createClient(agent, options);
  const workers = [];
  const haveWorkers = async (count) => {
    while (workers.length < count)
      workers.push(await servers.launch(fileURLToPath(import.meta.url), 'worker').printed('ready'));
    await turnsPerSecond(client, { threads: 20, turns: 2 });
  };
  try {
    for (const count of [1, 2]) {
      await haveWorkers(count);
      const rate = await turnsPerSecond(client, { threads: THREADS, turns: TURNS });
      console.log(`${THREADS} threads, ${count} worker(s): ${rate.toFixed(1)} turns a second`);
    }
    console.log(
      `1 thread, 2 workers: ${(1000 / (await turnsPerSecond(client, { threads: 1, turns: 20 }))).toFixed(0)} ms a turn`,
    );
    const times = [];
    while (times.length < TAKEOVERS) {
      await haveWorkers(2);
      times.push((await takeoverSeconds(client, workers)).toFixed(1));
    }
    console.log(`Takeover after SIGKILL: ${times.join(', ')} seconds`);
  } finally {
    await client.close();
    await close();
  }
}

if (process.argv[2] === 'worker') await work();
else {
  console.log(
    `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
  );
  const servers = await startServers();
  process.once('SIGINT', () => servers.stop().finally(() => process.exit(130)));
  await measure(servers).finally(servers.stop);
}
