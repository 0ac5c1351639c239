// node bench/soak.mjs [kills] [seed] [SQLite | PostgreSQL]   Kills processes at random in mid-run, and compares the threads
// with a ledger of effects in a plain file. SIGTERM makes it compare at once.
// Run `npm run build` first. It starts a PostgreSQL of its own on loopback.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle, forkOptions } from '../test/storage/support/bundle.cjs';
import { withDatabases } from './databases.mjs';
import shop from './soak-worker.cjs';

const [kills = 1000, seed = 1] = process.argv.slice(2).map(Number);
/** Processes that work on the database at once. SQLite takes one writer at a time. */
const LANES = { SQLite: 2, PostgreSQL: 10 };
const THREADS_PER_PROCESS = 3;
/** After so many kills a lane goes on to new threads, so that a process spends its life writing and not reading. */
const KILLS_PER_THREAD = 10;
/** A process is killed a random time after a random number of its events, so it gets as far on a busy machine. */
const MOST_EVENTS = 30;
const LONGEST_DELAY_MS = 10;

let state = seed;
const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;

let isStopped = false;
process.on('SIGTERM', () => (isStopped = true));

async function killOften(program, setting, lanes) {
  const threadIds = new Set();
  const ends = { kills: 0, crashes: 0 };
  const lane = async (_, number) => {
    for (let kill = 0; kill < kills / lanes && !isStopped; kill++) {
      const group = `${number}.${Math.floor(kill / KILLS_PER_THREAD)}`;
      const ids = Array.from({ length: THREADS_PER_PROCESS }, (_, index) => `${group}.${index}`);
      for (const id of ids) threadIds.add(id);
      const child = fork(
        program,
        [JSON.stringify({ ...setting, ids, events: Math.ceil(random() * MOST_EVENTS) })],
        forkOptions,
      );
      const exited = once(child, 'exit');
      await Promise.race([once(child, 'message'), exited]);
      await sleep(random() * LONGEST_DELAY_MS);
      child.kill('SIGKILL');
      ends[(await exited)[1] === 'SIGKILL' ? 'kills' : 'crashes']++;
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return { threadIds, ends };
}

async function audit(setting, threadIds) {
  const storage = await shop.open(setting.location);
  const agent = shop.agentOn(storage, setting.ledger);
  const [results, messages] = [new Map(), new Set()];
  let deadThreads = 0;
  for (const threadId of threadIds) {
    const answer = await shop.converse(agent, threadId, setting.ledger).catch(console.error);
    if (!answer) deadThreads++;
    for (const message of answer?.messages ?? []) {
      if (message.role === 'tool') results.set(message.toolCallId, message);
      else messages.add(message.content);
    }
  }
  await storage.close();

  const lines = fs.readFileSync(setting.ledger, 'utf8').trim().split('\n');
  const entries = (kind) =>
    lines.map((line) => JSON.parse(line)).flatMap(([is, ...rest]) => (is === kind ? [rest] : []));
  const effects = entries('effect');
  const receipts = new Map(effects);
  const isKept = ([id, receipt]) => results.get(id)?.content === receipt;
  const isUnknown = ([id]) => results.get(id)?.outcome === 'unknown';
  const withEffects = [...results.values()].filter(({ name }) => name !== 'stock');
  return {
    effects: effects.length,
    unknown: withEffects.filter(({ outcome }) => outcome === 'unknown').length,
    faults: {
      repeated: effects.length - receipts.size,
      lostResults: entries('told').filter((told) => !isKept(told)).length,
      lostAnswers: entries('answered').filter(([text]) => !messages.has(text)).length,
      hiddenEffects: effects.filter((effect) => !isKept(effect) && !isUnknown(effect)).length,
      inventedResults: withEffects.filter(
        (result) => result.status === 'success' && receipts.get(result.toolCallId) !== result.content,
      ).length,
      deadThreads,
    },
  };
}

await withDatabases(async (locations, folder) => {
  const program = path.join(folder, 'worker.cjs');
  fs.writeFileSync(program, bundle(path.join(import.meta.dirname, 'soak-worker.cjs')));
  for (const [name, location] of Object.entries(locations)) {
    if (name !== (process.argv[4] ?? name)) continue;
    const setting = { location, ledger: path.join(folder, `${name}.ledger`) };
    const { threadIds, ends } = await killOften(program, setting, LANES[name]);
    const found = await audit(setting, threadIds);
    console.log(name, { ...ends, threads: threadIds.size, ...found });
    if (ends.crashes > 0 || Object.values(found.faults).some(Boolean)) process.exitCode = 1;
  }
});
