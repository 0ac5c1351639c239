import { Journal } from '../agent/journal';
import { ModelWindow } from '../agent/model-window';
import type { Entry } from '../agent/records';
import { createRun } from '../agent/run';
import type { Run } from '../agent/run';
import type { AgentSettings } from '../agent/settings';
import { folded } from '../agent/start-run';
import { UsageError } from '../errors';
import type { ThreadLease } from '../runtime/threads';
import { createEnvironment } from '../tools/environment';
import type { Environment } from '../tools/environment';
import { LiveEvents } from './live-events';
import type { OpenRun, RunTable } from './run-table';

const MAX_HELD = 500;
const IDLE_MS = 60_000;

const NOBODY_TO_ASK = { approve: false, reason: 'it needs approval, and nobody can be asked here.' } as const;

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
  readonly journal: Journal;
  private readonly window: ModelWindow;
  private readonly live: LiveEvents;
  private environment?: Environment;

  constructor(
    private readonly worker: WorkerParts,
    private readonly open: OpenRun,
    { lease, entries }: { lease: ThreadLease; entries: Entry[] },
  ) {
    const { agent, table } = worker;
    const conversation = folded(agent, entries);
    this.journal = new Journal(conversation, { threads: agent.threads!, ref: open.ref, lease: this.guarded(lease) });
    this.window = new ModelWindow(conversation, agent);
    this.live = new LiveEvents(conversation, (events) => table.addEvents(open.id, events));
  }

  async run({ signal, isStreamed }: { signal: AbortSignal; isStreamed: boolean }): Promise<Run> {
    const { journal, window } = this;
    const environment = (this.environment ??= await this.createEnvironment());
    const sink = isStreamed ? this.live.sink() : undefined;
    const run = createRun(this.worker.agent, { journal, window, environment, signal, sink });
    const config = Object.freeze({ ...run.environment.config, threadId: this.open.address.threadId });
    return { ...run, environment: { ...run.environment, config } };
  }

  /** Enough for `halt`, which must work even when the context is what failed. */
  async bareRun(): Promise<Run> {
    const { agent } = this.worker;
    const environment = await createEnvironment({ container: agent.registry.settings.container }, {});
    return createRun(agent, { journal: this.journal, environment, signal: undefined });
  }

  private async createEnvironment(): Promise<Environment> {
    const { options, address } = this.open;
    const approve = address.threadId === undefined ? () => NOBODY_TO_ASK : undefined;
    const environment = await createEnvironment(this.worker.agent.registry.settings, { ...options, approve });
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
    const known = entries ? undefined : this.kept.get(lease.token)?.held;
    const held =
      known && !known.journal.hasFailed ? known : new HeldRun(this.worker, open, { lease, entries: entries ?? [] });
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
