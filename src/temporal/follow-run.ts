import { Conversation, isWait, Narrator, pausedResult, readEntries, storedResult } from '../agent/steps';
import type { AgentSettings, Entry, PlacedEvent } from '../agent/steps';
import { untilAborted } from '../async/abort';
import { LeaseLostError, StorageError } from '../errors';
import type { AgentEvent, AgentResult } from '../index';
import { refOf } from '../storage/runs/run-address';
import type { SentRun } from '../storage/runs/run-address';
import type { RunStatus, RunTable } from '../storage/runs/run-table';
import type { Stored } from './run-request';
import type { RunWatcher } from './run-watcher';
import { revivedError } from './stored-error';

/** A read that fails this often although the database answers will not succeed. */
const MAX_FAILED_READS = 5;

export interface ClientParts {
  agent: AgentSettings;
  table: RunTable<Stored>;
  watcher: RunWatcher;
}

interface Following {
  signal: AbortSignal;
  detailed?: boolean;
  /** Gets every event but `done`, from the start of the run. A promise that it returns is awaited. */
  onEvent?(event: AgentEvent): Promise<void> | undefined;
}

/** Waits for a run, and makes its result or its error from its thread. It goes on where it was after an outage. */
export async function followRun(
  { agent, table, watcher }: ClientParts,
  run: SentRun,
  { signal, detailed, onEvent }: Following,
): Promise<AgentResult> {
  const { id } = run;
  const [folds, ref] = [agent.folds!, refOf(run)];
  // Without a thread of the caller's, messages have no ids or times, as in one process.
  const isThread = run.address.threadId !== undefined;
  const events: AgentEvent[] = [];
  let narrator: Narrator | undefined;
  let seen = { length: 0, batches: 0 };
  let failedReads = 0;
  let isLost = false;
  const hasNews = ({ hasEnded, length, batches }: RunStatus): boolean =>
    hasEnded || (onEvent !== undefined && (length > seen.length || batches > seen.batches));

  /** The thread up to the first record that is to be told, the records from there on, and the live events. */
  async function read({
    turn,
    firstRecord,
    length,
    batches,
  }: RunStatus): Promise<[Conversation, Entry[], PlacedEvent[]]> {
    const start = onEvent && turn !== null ? Math.min(firstRecord, length) : length;
    const conversation = narrator?.conversation ?? (isThread ? await folds.open(ref, start) : new Conversation());
    const from = narrator ? seen.length : conversation.length;
    const entries = length > from ? (await readEntries(folds.threads, ref, from)).slice(0, length - from) : [];
    if (from + entries.length < length) throw gone();
    const isLive = onEvent && batches > seen.batches;
    return [conversation, entries, isLive ? await table.events(id, { after: seen.batches, upTo: batches }) : []];
  }

  for (;;) {
    const status = await watcher.until(id, hasNews, signal);
    if (!status) throw gone();
    const news = await untilAborted(read(status), signal).catch((error: unknown) => {
      if (!(error instanceof StorageError) || ++failedReads >= MAX_FAILED_READS) throw error;
    });
    if (!news) continue;
    failedReads = 0;
    seen = status;

    const [conversation, entries, live] = news;
    narrator ??= new Narrator(conversation, (event) => onEvent && events.push(event), detailed);
    // Once another run has taken the thread over, the records are that run's.
    const lostAt = entries.findIndex((entry) => entry.type === 'input' && !entry.within && entry.runId !== status.turn);
    if (!isLost) narrator.foldWith(lostAt < 0 ? entries : entries.slice(0, lostAt), live);
    isLost ||= lostAt >= 0;
    for (const event of events.splice(0)) {
      signal.throwIfAborted();
      await untilAborted(Promise.resolve(onEvent!(event)), signal);
    }

    if (status.failure) throw revivedError(JSON.parse(status.failure), conversation.messages());
    if (!status.hasEnded) continue;
    const result = isWait(conversation.stop)
      ? pausedResult(conversation, agent)
      : await storedResult(conversation, agent);
    if (isThread) folds.keep(ref, conversation);
    return result;
  }
}

function gone(): LeaseLostError {
  return new LeaseLostError('The run is gone: its thread was deleted, or it ended more than keepRunsMs ago.');
}
