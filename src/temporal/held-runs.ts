import { createRun, RootJournal } from '../agent/steps';
import type { AgentSettings, Conversation, Entry, Run } from '../agent/steps';
import { UsageError } from '../errors';
import type { ThreadLease } from '../runtime/threads';
import { createEnvironment } from '../tools/environment';
import type { Environment } from '../tools/environment';
import { LiveEvents } from './live-events';
import type { OpenRun, RunTable } from './run-table';

const MAX_HELD = 500;
const IDLE_MS = 60_000;

/** The run was cancelled, or is gone, so the step leaves the rest to the next `advance`. */
export class RunStopped extends Error {}

interface WorkerParts {
  agent: AgentSettings;
  table: RunTable;
  /** Fires when a worker that is shutting down can wait no longer. */
  shutdown: AbortSignal;
}

/** What the steps of one run share in one worker. */
export class HeldRun {
  readonly journal: RootJournal;
  private shared?: Pick<Run, 'window' | 'slots'>;
  private readonly live: LiveEvents;
  private environment?: Environment;

  constructor(
    private readonly worker: WorkerParts,
    private readonly open: OpenRun,
    { lease, conversation }: { lease: ThreadLease; conversation: Conversation },
  ) {
    const { agent, table } = worker;
    this.journal = new RootJournal(conversation, {
      threads: agent.threads!,
      ref: open.ref,
      lease: this.guarded(lease),
    });
    this.live = new LiveEvents(conversation, (events) => table.addEvents(open.id, events));
  }

  async run({ signal, isStreamed }: { signal: AbortSignal; isStreamed: boolean }): Promise<Run> {
    const { threadId } = this.open.address;
    const given = (this.environment ??= await this.createEnvironment());
    const listener = isStreamed ? this.live.listener() : undefined;
    const config = Object.freeze({ ...given.config, threadId });
    const environment = { ...given, config, signal, progress: listener?.live ?? given.progress };
    const parts = { journal: this.journal, environment, listener, canWait: threadId !== undefined, ...this.shared };
    const run = createRun(this.worker.agent, parts);
    this.shared = { window: run.window, slots: run.slots };
    return run;
  }

  /** Enough for `halt`, which must work even when the context is what failed. */
  async bareRun(): Promise<Run> {
    const { agent } = this.worker;
    const environment = await createEnvironment({ container: agent.registry.settings.container }, {});
    return createRun(agent, { journal: this.journal, environment });
  }

  private async createEnvironment(): Promise<Environment> {
    const { options, address } = this.open;
    const environment = await createEnvironment(this.worker.agent.registry.settings, options);
    if (JSON.stringify(environment.scope) === JSON.stringify(address.scope)) return environment;
    throw new UsageError('The client and the worker made different scopes of one context. Give both the same agent.');
  }

  private guarded(lease: ThreadLease): ThreadLease {
    const { table, shutdown } = this.worker;
    return {
      token: lease.token,
      lost: lease.lost,
      cancelled: lease.cancelled,
      isClosing: false,
      confirm: () => lease.confirm(),
      release: () => lease.release(),
      leave: () => lease.leave(),
      append: async (records, status, title) => {
        const only = records.length === 1 ? (records[0] as unknown as Entry).type : undefined;
        // Clients must find text and progress before the record that follows them.
        await this.live.flush();
        if (only === 'start' && (await table.open(this.open.id))?.cancelled !== false) throw new RunStopped();
        try {
          return await lease.append(records, status, title);
        } catch (error) {
          // A result cannot be made again, so the journal's next try waits until the database is back.
          if (only === 'result') await table.untilReachable(shutdown);
          throw error;
        }
      },
    };
  }
}

/** Keeps the runs that this worker has lately worked on, by their lease, so that a step reads only what is new. */
export class HeldRuns {
  private readonly kept = new Map<string, { held: HeldRun; timer: NodeJS.Timeout }>();

  constructor(private readonly worker: WorkerParts) {}

  /** @param entries The whole thread, if it has just been read. */
  async hold(open: OpenRun, lease: ThreadLease, entries?: Entry[]): Promise<HeldRun> {
    const { agent } = this.worker;
    const conversation = entries && (await agent.folds!.fold(open.ref, entries));
    const known = this.kept.get(lease.token)?.held;
    const held =
      !conversation && known && !known.journal.abandoned
        ? known
        : new HeldRun(this.worker, open, {
            lease,
            conversation: conversation ?? (await agent.folds!.fold(open.ref, [])),
          });
    this.drop(lease.token);
    // The run may end on another worker, and this one is not told.
    this.kept.set(lease.token, { held, timer: setTimeout(() => this.drop(lease.token), IDLE_MS).unref() });
    if (this.kept.size > MAX_HELD) this.drop(this.kept.keys().next().value!);
    if (!entries) await held.journal.catchUp();
    return held;
  }

  drop(token: string): void {
    clearTimeout(this.kept.get(token)?.timer);
    this.kept.delete(token);
  }
}
