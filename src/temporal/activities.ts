import { advance, begin, halt, readEntries, runCall, storedResult } from '../agent/steps';
import type { AgentSettings, CallPlace } from '../agent/steps';
import { LeaseLostError, ModelError, StorageError, ToolwrightError } from '../errors';
import { attempt, TryLater } from './attempts';
import type { Attempt, AttemptParts } from './attempts';
import { HeldRuns, RunStopped } from './held-runs';
import type { HeldRun } from './held-runs';
import type { TemporalSettings } from './options';
import { CANCELLED, storedError } from './stored-error';
import type { StoredError } from './stored-error';
import type { QueuedRun } from './workflow';

/** How many attempts at one step may be lost to crashes, so that a call which ends its process cannot end them all for ever. */
const MAX_INTERRUPTIONS = 10;
const LONGEST_RETRY_MS = 60_000;

interface OpenCalls {
  calls: CallPlace[];
  maxConcurrency?: number;
}

/** The two steps as the workflow sees them. They take and give only ids, and reject only to be tried again. */
export interface Activities {
  /** Gives `null` when the run has ended. It is also the step that halts a run which has failed or was cancelled. */
  advance(run: QueuedRun): Promise<OpenCalls | null>;
  runCall(runId: string, place: CallPlace): Promise<void>;
}

export interface ActivityParts extends AttemptParts {
  agent: AgentSettings;
  settings: TemporalSettings;
}

export function createActivities(parts: ActivityParts): Activities {
  const steps = new Steps(parts);
  return {
    async advance({ id, cancelled }): Promise<OpenCalls | null> {
      const next = await attempt(parts, { runId: id, step: 'advance', cancelled }, (tried) => steps.advance(tried));
      if (next === 'ended') return null;
      return { calls: next === 'stopped' ? [] : next, maxConcurrency: steps.maxConcurrency };
    },
    async runCall(runId, place): Promise<void> {
      await attempt(parts, { runId, step: `${place.step}.${place.index}` }, (tried) => steps.runCall(tried, place));
    },
  };
}

class Steps {
  readonly maxConcurrency: number | undefined;
  private readonly runs: HeldRuns;

  constructor(private readonly parts: ActivityParts) {
    const { agent, table, shutdown } = parts;
    this.runs = new HeldRuns({ agent, table, shutdown: shutdown.signal });
    // JSON has no Infinity.
    this.maxConcurrency = agent.maxConcurrency === Infinity ? undefined : agent.maxConcurrency;
  }

  async advance(tried: Attempt): Promise<CallPlace[] | 'ended'> {
    const { open, lease, signal } = tried;
    let held: HeldRun | undefined;
    try {
      if (open.failure) return await this.halt(tried, open.failure);
      this.checkAttempts(tried);
      const begun = await (open.opening ? this.begin(tried) : this.runs.hold(open, lease));
      if (typeof begun === 'number') return await this.end(tried, { length: begun });
      held = begun;
      if (open.cancelled) return await this.halt(tried, CANCELLED);
      this.checkTurn(tried, held);
      const next = await advance(await held.run({ signal, isStreamed: open.options.isStreamed }));
      return 'calls' in next ? next.calls : await this.end(tried, { length: held.journal.conversation.length });
    } catch (error) {
      if (open.failure) throw error;
      this.throwIfPassing(error, tried, held);
      const failure = storedError(error);
      await this.parts.table.markFailed(open.id, failure);
      return this.halt(tried, failure);
    }
  }

  /** A failure is only noted here. The next `advance` halts the run, when the other calls have finished. */
  async runCall(tried: Attempt, place: CallPlace): Promise<void> {
    const { open, lease, signal } = tried;
    if (open.cancelled) return;
    let held: HeldRun | undefined;
    try {
      this.checkAttempts(tried);
      held = await this.runs.hold(open, lease);
      await runCall(await held.run({ signal, isStreamed: true }), place);
    } catch (error) {
      if (!held?.journal.conversation.progressOf(place)?.result?.failed) this.throwIfPassing(error, tried, held);
      await this.parts.table.markFailed(open.id, storedError(error), place.index);
    }
  }

  /** Writes the input or the decisions, once. For a message that was answered long ago, it gives where that answer ends. */
  private async begin({ open, lease, signal }: Attempt): Promise<HeldRun | number> {
    const { agent, table, threads } = this.parts;
    const entries = await readEntries(threads, open.ref);
    const firstRecord = await table.markStarted(open.id, lease.token, entries.length);
    if (firstRecord === undefined) {
      await lease.release();
      throw new RunStopped();
    }
    const held = await this.runs.hold(open, lease, entries);
    const run = await held.run({ signal, isStreamed: false });
    const isAppended = entries.some((entry) => entry.type === 'input' && entry.runId === open.id);
    const isDue = !isAppended && (open.opening!.messages || entries.length === firstRecord);
    const earlier = isDue && (await begin(run, open.opening!, open.id));
    if (earlier) return storedResult(earlier, agent).then(() => earlier.length);
    const turn = isAppended ? open.id : run.conversation.turn!.input.runId;
    await table.markBegun(open, turn);
    open.turn = turn;
    return held;
  }

  /** A run that never began, or whose thread has gone on without it, leaves the thread as it is. */
  private async halt(tried: Attempt, failure: StoredError): Promise<'ended'> {
    const { open, lease } = tried;
    const reported = open.cancelled ? CANCELLED : failure;
    const held = open.turn === undefined ? undefined : await this.runs.hold(open, lease);
    if (!held || held.journal.conversation.turn?.input.runId !== open.turn)
      return this.end(tried, { failure: reported });
    const run = await held.bareRun();
    await halt(run, open.cancelled ? 'cancelled' : 'failed');
    const { length, stop } = held.journal.conversation;
    const wasAnswered = failure === CANCELLED && stop !== 'cancelled' && stop !== 'failed';
    return this.end(tried, { length, failure: wasAnswered ? undefined : reported });
  }

  private async end({ open, lease }: Attempt, ending: { length?: number; failure?: StoredError }): Promise<'ended'> {
    const { table } = this.parts;
    if (!(await table.markEnded(open, ending)) && (await table.open(open.id))) throw new RunStopped();
    this.runs.drop(lease.token);
    await lease.release();
    return 'ended';
  }

  private checkAttempts({ number }: Attempt): void {
    if (number <= this.parts.settings.modelAttempts + MAX_INTERRUPTIONS) return;
    throw new ToolwrightError(
      `One step of the run was interrupted ${number - 1} times. Does a tool end its process, or block it for longer than takeoverMs?`,
    );
  }

  private checkTurn({ open }: Attempt, { journal }: HeldRun): void {
    if (journal.conversation.turn?.input.runId === open.turn) return;
    throw new Superseded('The run has lost its thread: another run took it over while no worker held it.');
  }

  /** Rethrows what is no fault of the run, so that Temporal tries the step again. */
  private throwIfPassing(error: unknown, { signal, number }: Attempt, held: HeldRun | undefined): void {
    const { modelAttempts, modelRetryMs } = this.parts.settings;
    if (signal.aborted || error instanceof RunStopped) throw error;
    if (error instanceof ModelError && error.retryable && number < modelAttempts) {
      throw new TryLater(error, Math.min(modelRetryMs * 2 ** (number - 1), LONGEST_RETRY_MS));
    }
    const isStorage = held?.journal.abandoned || (error instanceof StorageError && !(error instanceof Superseded));
    if (isStorage && number < modelAttempts + MAX_INTERRUPTIONS) throw error;
  }
}

/** Unlike a lease that was merely lost, this is final. */
class Superseded extends LeaseLostError {}
