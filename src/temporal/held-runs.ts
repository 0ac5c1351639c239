import { createEnvironment, createRun, Narrator, RootJournal } from '../agent/steps';
import type { AgentSettings, Conversation, Entry, Environment, Run } from '../agent/steps';
import { UsageError } from '../errors';
import type { ThreadLease } from '../runtime/threads';
import type { OpenRun, RunTable } from '../storage/runs/run-table';
import { LiveEvents } from './live-events';
import type { Batch } from './live-events';
import type { Stored } from './run-request';

const MAX_HELD = 500;
const IDLE_MS = 60_000;

/** The run was cancelled, or is gone, so the step leaves the rest to the next `advance`. */
export class RunStopped extends Error {}

interface WorkerParts {
  agent: AgentSettings;
  table: RunTable<Stored>;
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
    readonly open: OpenRun<Stored>,
    { lease, conversation }: { lease: ThreadLease; conversation: Conversation },
  ) {
    const { agent, table, shutdown } = worker;
    this.journal = new RootJournal(conversation, {
      threads: agent.threads!,
      ref: open.ref,
      lease: this.guarded(lease),
    });
    const write = ({ key, events }: Batch): Promise<void> =>
      table.addEvents(open.id, key, events).catch(async (error: unknown) => {
        await table.untilReachable(shutdown);
        throw error;
      });
    this.live = new LiveEvents(conversation, write, open.options.detailed);
  }

  async run({ signal, isStreamed }: { signal: AbortSignal; isStreamed: boolean }): Promise<Run> {
    const { journal, open } = this;
    const { threadId } = open.address;
    const given = (this.environment ??= await this.createEnvironment());
    const listener = isStreamed ? this.live.listener() : undefined;
    const config = Object.freeze({ ...given.config, threadId });
    const environment = { ...given, config, signal, progress: listener?.live ?? given.progress };
    const canWait = threadId !== undefined;
    const run = createRun(this.worker.agent, {
      journal,
      environment,
      options: open.options,
      listener,
      canWait,
      ...this.shared,
    });
    this.shared = { window: run.window, slots: run.slots };
    return run;
  }

  /** Enough for `halt`, which must work even when the context is what failed. */
  async bareRun(): Promise<Run> {
    const { agent, table } = this.worker;
    const { journal, open } = this;
    // Another worker may have streamed the reply that is cut off, so what readers saw of it is read as they read it.
    const narrator = new Narrator(journal.conversation, () => {});
    if (open.options.isStreamed) narrator.foldWith([], await table.events(open.id));
    const { container, middleware } = agent.registry.settings;
    return createRun(agent, {
      journal,
      listener: { live: () => {}, told: () => narrator.told },
      environment: await createEnvironment({ container, middleware }, {}),
    });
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
      append: async (records, ...rest) => {
        const only = records.length === 1 ? (records[0] as unknown as Entry).type : undefined;
        // Clients must find text and progress before the record that follows them.
        await this.live.flush();
        if (only === 'start' && (await table.open(this.open.id))?.cancelled !== false) throw new RunStopped();
        try {
          return await lease.append(records, ...rest);
        } catch (error) {
          // A result cannot be made again, so the journal's next try waits until the database is back.
          if (only === 'result') await table.untilReachable(shutdown);
          throw error;
        }
      },
    };
  }
}

interface Kept {
  token: string;
  held: Promise<HeldRun>;
  /** How many steps work on it now. */
  users: number;
  timer: NodeJS.Timeout;
}

/** Keeps the runs that this worker has lately worked on, by their threads, so that a step reads only what is new. */
export class HeldRuns {
  private readonly kept = new Map<string, Kept>();

  constructor(private readonly worker: WorkerParts) {}

  /** Does a step's work with the run's journal, which has read the whole thread. */
  async use<Value>(open: OpenRun<Stored>, lease: ThreadLease, work: (held: HeldRun) => Promise<Value>): Promise<Value> {
    const key = JSON.stringify(open.ref);
    const known = this.kept.get(key);
    const kept = known?.token === lease.token ? known : this.add(key, open, lease);
    kept.users++;
    let held: HeldRun | undefined;
    try {
      held = await kept.held;
      if (kept === known) await held.journal.catchUp();
      return await work(held);
    } finally {
      kept.users--;
      kept.timer.refresh();
      if (!held || held.journal.abandoned) this.drop(key, kept);
    }
  }

  private add(key: string, open: OpenRun<Stored>, lease: ThreadLease): Kept {
    const { worker } = this;
    const held = this.retire(key)
      .then(() => worker.agent.folds!.open(open.ref))
      .then((conversation) => new HeldRun(worker, open, { lease, conversation }));
    // The run may end on another worker, and this one is not told.
    const timer = setTimeout(
      () => kept.users === 0 && this.kept.get(key) === kept && this.retire(key),
      IDLE_MS,
    ).unref();
    const kept: Kept = { token: lease.token, held, users: 0, timer };
    this.kept.set(key, kept);
    if (this.kept.size > MAX_HELD) void this.retire(this.kept.keys().next().value!);
    return kept;
  }

  /** Passes the fold on to the thread's next run, unless a step still works on it. */
  private async retire(key: string): Promise<void> {
    const kept = this.kept.get(key);
    if (!kept) return;
    this.drop(key, kept);
    if (kept.users > 0) return;
    const { journal, open } = await kept.held;
    await journal.close();
    if (!journal.abandoned && open.address.threadId !== undefined) {
      this.worker.agent.folds!.keep(open.ref, journal.conversation);
    }
  }

  private drop(key: string, kept: Kept): void {
    clearTimeout(kept.timer);
    if (this.kept.get(key) === kept) this.kept.delete(key);
  }
}
