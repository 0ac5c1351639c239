import { advance, begin, halt, runCall, storedResult } from '../agent/steps';
import type { AgentSettings, CallPlace } from '../agent/steps';
import { onAbort } from '../async/abort';
import { LeaseLostError, ModelError, StorageError, ToolwrightError } from '../errors';
import { attempt, TryLater } from './attempts';
import type { Attempt, AttemptParts } from './attempts';
import { HeldRuns, RunStopped } from './held-runs';
import type { HeldRun } from './held-runs';
import type { Activities, OpenCalls } from './protocol';
import { CANCELLED, storedError } from './stored-error';
import type { StoredError } from './stored-error';

/** How many attempts at one step may be lost to crashes, so that a call which ends its process cannot end them all for ever. */
const MAX_INTERRUPTIONS = 10;
const LONGEST_RETRY_MS = 60_000;

interface ActivityParts extends AttemptParts {
  agent: AgentSettings;
}

export function createActivities(parts: ActivityParts): Activities {
  const { agent, table, shutdown } = parts;
  const runs = new HeldRuns({ agent, table, shutdown: shutdown.signal });
  // JSON has no Infinity.
  const maxConcurrency = agent.maxConcurrency === Infinity ? undefined : agent.maxConcurrency;
  const take = <Value>(
    which: Parameters<typeof attempt>[1],
    work: (step: Step) => Promise<Value>,
  ): Promise<Value | 'ended' | 'stopped'> =>
    attempt(parts, which, async (tried) => {
      const { open, lease, number } = tried;
      let isRead = false;
      try {
        return await runs.use(open, lease, (held) => ((isRead = true), work(new Step(parts, tried, held))));
      } catch (error) {
        if (isRead || number < parts.settings.modelAttempts + MAX_INTERRUPTIONS) throw error;
        // No worker could read the thread, so none can halt it either.
        await table.markEnded(open, { failure: storedError(error) });
        await lease.release();
        return 'ended' as const;
      }
    });
  return {
    async advance({ id, cancelled }): Promise<OpenCalls | null> {
      const next = await take({ runId: id, step: 'advance', cancelled }, (step) => step.advance());
      return next === 'ended' ? null : { calls: next === 'stopped' ? [] : next, maxConcurrency };
    },
    async runCall(runId, place): Promise<void> {
      await take({ runId, step: `${place.step}.${place.index}` }, (step) => step.runCall(place));
    },
  };
}

/** One attempt at one of the two steps. */
class Step {
  constructor(
    private readonly parts: ActivityParts,
    private readonly tried: Attempt,
    private readonly held: HeldRun,
  ) {}

  async advance(): Promise<CallPlace[] | 'ended'> {
    const { open, signal } = this.tried;
    const { conversation } = this.held.journal;
    if (open.failure) return this.halt(open.failure);
    try {
      this.checkAttempts();
      const answeredAt = open.opening && (await this.begin());
      if (answeredAt) return await this.end({ length: answeredAt });
      if (open.cancelled) return await this.halt(CANCELLED);
      if (!this.hasItsTurn()) {
        throw new Superseded('The run has lost its thread: another run took it over while no worker held it.');
      }
      const next = await advance(await this.held.run({ signal, isStreamed: open.options.isStreamed }));
      return 'calls' in next ? next.calls : await this.end({ length: conversation.length });
    } catch (error) {
      this.throwIfPassing(error);
      const failure = storedError(error);
      await this.parts.table.markFailed(open.id, failure);
      return this.halt(failure);
    }
  }

  /** A failure is only noted here. The next `advance` halts the run, when the other calls have finished. */
  async runCall(place: CallPlace): Promise<void> {
    const { open, signal } = this.tried;
    const { journal } = this.held;
    if (open.cancelled || !this.hasItsTurn()) return;
    // An attempt that is given up leaves the calls inside this one as a crash would, since the next goes on with them.
    const unlink = onAbort(signal, () => {
      const hasInner = journal.conversation.progressOf(place)?.inner;
      if (hasInner && !(signal.reason instanceof RunStopped)) journal.abandoned ??= { error: signal.reason };
    });
    try {
      this.checkAttempts();
      await runCall(await this.held.run({ signal, isStreamed: true }), place);
    } catch (error) {
      if (!journal.conversation.progressOf(place)?.result?.failed) this.throwIfPassing(error);
      await this.parts.table.markFailed(open.id, storedError(error), place.index);
    } finally {
      unlink();
    }
  }

  /** Writes the input or the answers, once. For a message that was answered long ago, it gives where that answer ends. */
  private async begin(): Promise<number | undefined> {
    const { agent, table } = this.parts;
    const { open, lease, signal } = this.tried;
    const { conversation } = this.held.journal;
    const firstRecord = await table.markStarted(open.id, lease.token, conversation.length);
    if (firstRecord === undefined) {
      await lease.release();
      throw new RunStopped();
    }
    const run = await this.held.run({ signal, isStreamed: false });
    const isAppended = conversation.turns.some(({ input }) => input.runId === open.id);
    const isDue = !isAppended && (open.opening!.messages || conversation.length === firstRecord);
    const earlier = isDue && (await begin(run, open.opening!, open.id));
    if (earlier) return storedResult(earlier, agent).then(() => earlier.length);
    const turn = isAppended ? open.id : conversation.turn!.input.runId;
    await table.markBegun(open, turn);
    open.turn = turn;
    return undefined;
  }

  /** A run that never began, or whose thread has gone on without it, leaves the thread as it is. */
  private async halt(failure: StoredError): Promise<'ended'> {
    const { cancelled } = this.tried.open;
    const reported = cancelled ? CANCELLED : failure;
    if (!this.hasItsTurn()) return this.end({ failure: reported });
    await halt(await this.held.bareRun(), cancelled ? 'cancelled' : 'failed');
    const { length, stop } = this.held.journal.conversation;
    const wasAnswered = failure === CANCELLED && stop !== 'cancelled' && stop !== 'failed';
    return this.end({ length, failure: wasAnswered ? undefined : reported });
  }

  private async end(ending: { length?: number; failure?: StoredError }): Promise<'ended'> {
    const { table } = this.parts;
    const { open, lease } = this.tried;
    if (!(await table.markEnded(open, ending)) && (await table.open(open.id))) throw new RunStopped();
    await lease.release();
    return 'ended';
  }

  private hasItsTurn(): boolean {
    const { turn } = this.tried.open;
    return turn !== undefined && turn === this.held.journal.conversation.turn?.input.runId;
  }

  private checkAttempts(): void {
    const { number } = this.tried;
    if (number <= this.parts.settings.modelAttempts + MAX_INTERRUPTIONS) return;
    throw new ToolwrightError(
      `One step of the run was interrupted ${number - 1} times. Does a tool end its process, or block it for longer than takeoverMs?`,
    );
  }

  /** Rethrows what is no fault of the run, so that Temporal tries the step again. */
  private throwIfPassing(error: unknown): void {
    const { signal, number } = this.tried;
    const { modelAttempts, modelRetryMs } = this.parts.settings;
    if (signal.aborted || error instanceof RunStopped) throw error;
    if (error instanceof ModelError && error.retryable && number < modelAttempts) {
      throw new TryLater(error, Math.min(modelRetryMs * 2 ** (number - 1), LONGEST_RETRY_MS));
    }
    const isStorage = this.held.journal.abandoned || (error instanceof StorageError && !(error instanceof Superseded));
    if (isStorage && number < modelAttempts + MAX_INTERRUPTIONS) throw error;
  }
}

/** Unlike a lease that was merely lost, this is final. */
class Superseded extends LeaseLostError {}
