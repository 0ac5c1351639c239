import { isWait, Narrator, pausedResult, readEntries, storedResult } from '../agent/steps';
import type { AgentSettings, Entry, PlacedEvent } from '../agent/steps';
import type { AgentResult } from '../messages/agent-result';
import { LeaseLostError, StorageError } from '../errors';
import { untilAborted } from '../async/abort';
import type { AgentEvent } from '../messages/events';
import type { ThreadRef } from '../runtime/threads';
import type { RunStatus, RunTable } from './run-table';
import type { RunWatcher } from './run-watcher';
import { revivedError } from './stored-error';

/** A read that fails this often although the database answers will not succeed. */
const MAX_FAILED_READS = 5;

export interface ClientParts {
  agent: AgentSettings;
  table: RunTable;
  watcher: RunWatcher;
}

export interface Following {
  signal: AbortSignal;
  /** Gets every event but `done`, from the start of the run. A promise that it returns is awaited. */
  onEvent?(event: AgentEvent): Promise<void> | undefined;
}

/** Waits for a run, and makes its result or its error from its thread. It goes on where it was after an outage. */
export async function followRun(
  { agent, table, watcher }: ClientParts,
  { id, ref }: { id: string; ref: ThreadRef },
  { signal, onEvent }: Following,
): Promise<AgentResult> {
  const conversation = await agent.folds!.fold(ref, []);
  const events: AgentEvent[] = [];
  const narrator = new Narrator(conversation, (event) => events.push(event));
  let seen = { length: 0, batches: 0 };
  let failedReads = 0;
  let isLost = false;
  const hasNews = ({ hasEnded, length, batches }: RunStatus): boolean =>
    hasEnded || (onEvent !== undefined && (length > seen.length || batches > seen.batches));

  async function read({ length, batches }: RunStatus): Promise<[Entry[], PlacedEvent[]]> {
    const entries = length > seen.length ? await readEntries(agent.threads!, ref, seen.length) : [];
    const isLive = onEvent && batches > seen.batches;
    const live = isLive ? await table.events(id, { after: seen.batches, upTo: batches }) : [];
    return [entries.slice(0, length - seen.length), live];
  }

  for (;;) {
    const status = await watcher.until(id, hasNews, signal);
    if (!status) throw gone();
    const news = await untilAborted(read(status), signal).catch((error: unknown) => {
      if (!(error instanceof StorageError) || ++failedReads >= MAX_FAILED_READS) throw error;
    });
    if (!news) continue;
    failedReads = 0;
    const [entries, live] = news;
    if (entries.length < status.length - seen.length) throw gone();
    seen = status;

    const isTold = onEvent && status.turn !== null;
    const before = isTold ? Math.max(0, status.firstRecord - conversation.length) : Infinity;
    for (const entry of entries.splice(0, before)) conversation.apply(entry);
    // Once another run has taken the thread over, the records are that run's.
    const lostAt = entries.findIndex((entry) => entry.type === 'input' && !entry.within && entry.runId !== status.turn);
    if (isTold && !isLost) narrator.foldWith(lostAt < 0 ? entries : entries.slice(0, lostAt), live);
    isLost ||= lostAt >= 0;
    for (const event of events.splice(0)) {
      signal.throwIfAborted();
      await untilAborted(Promise.resolve(onEvent!(event)), signal);
    }

    if (status.failure) throw revivedError(JSON.parse(status.failure), conversation.messages());
    if (status.hasEnded)
      return isWait(conversation.stop) ? pausedResult(conversation, agent) : storedResult(conversation, agent);
  }
}

function gone(): LeaseLostError {
  return new LeaseLostError('The run is gone: its thread was deleted, or it ended more than keepRunsMs ago.');
}
