import { DRAIN_MS } from '../async/timer-limit';
import { ToolwrightError } from '../errors';
import type { AgentResult } from '../messages/agent-result';
import { checkOptions, DURATION } from '../options/check-options';
import { middlewareOf } from '../tools/environment';
import type { RunRequest } from '../tools/middleware';
import type { InvokeOptions, RegenerateOptions, ResumeOptions, RunOptions } from '../tools/run-options';
import type { ToolRegistry } from '../tools/tool-registry';
import type { AgentOptions } from './agent-options';
import type { AgentSettings } from './agent-settings';
import { AgentThreads } from './agent-threads';
import type { EventSink } from './events/event-stream';
import { halt } from './loop/halt';
import { changeThread, findThread } from './loop/hold-thread';
import { openRun, WITHIN } from './loop/open-run';
import type { Host } from './loop/open-run';
import { Runner, wrapRun } from './runner';
import type { Events } from './runner';
import { settingsOf } from './settings';

const following = (): typeof import('./events/follow-thread') => require('./events/follow-thread');

type Fields = Record<string, unknown>;

/** Runs a model with tools. One executor serves any number of runs at once. */
export class AgentExecutor<
  Context extends object = object,
  State extends object = Fields,
  Output = unknown,
> extends Runner<
  State,
  Output,
  InvokeOptions<Context, State>,
  ResumeOptions<Context, State>,
  RegenerateOptions<Context, State>
> {
  readonly tools: ToolRegistry;
  readonly threads: AgentThreads<Context, State>;
  /** @internal */
  readonly settings: AgentSettings;
  private running = 0;
  /** Set by `drain`: those who wait for the last run to end. */
  private draining?: (() => void)[];

  /** Prefer `createAgent`, which infers the types. */
  constructor(options: AgentOptions<never, never, unknown>) {
    super();
    this.settings = settingsOf(options as unknown as AgentOptions);
    this.tools = this.settings.registry;
    this.threads = new AgentThreads(this.settings);
  }

  /**
   * The events of the run under way on a thread, from the start of its turn, or `null` if there is none. Leaving the
   * loop does not end the run. If its process has died, the events end without `done`, and `resume` finishes it.
   */
  async follow(
    threadId: string,
    { context, signal, detailed }: Pick<RunOptions<Context>, 'context' | 'signal' | 'detailed'> = {},
  ): Promise<Events<State, Output> | null> {
    const [, ref] = await findThread(this.settings, threadId, context);
    return (await following().follow(this.settings, ref, { signal, detailed })) as Events<State, Output> | null;
  }

  /**
   * Aborts the thread's current run, in whatever process it is, and says whether there was one.
   * No method of it starts after this has resolved. Calls that wait go on waiting.
   */
  async cancel(threadId: string, { context }: { context?: Context } = {}): Promise<boolean> {
    const found = await findThread(this.settings, threadId, context);
    const [{ threads }, ref] = found;
    const wasHeld = await threads.cancel(ref);
    const thread = await threads.describe(ref);
    if (thread?.status !== 'running' || thread.isHeld) return wasHeld;
    // Its process has died, so nobody else will write that it has stopped.
    await changeThread(this.settings, found, async (run) => {
      if (!run.conversation.stop) await halt(run, 'cancelled');
    });
    return true;
  }

  /**
   * For a shutdown: refuses new runs, and lets the methods under way finish and be recorded. A run on a thread starts no
   * further method, and is left for `resume`. Says whether all runs ended within `timeoutMs` (default: 30,000).
   */
  async drain(options: { timeoutMs?: number } = {}): Promise<boolean> {
    checkOptions('drain', options, { timeoutMs: DURATION });
    const waiting = (this.draining ??= []);
    if (this.running === 0) return true;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, options.timeoutMs ?? DRAIN_MS, false);
      waiting.push(() => (clearTimeout(timer), resolve(true)));
    });
  }

  /** @internal */
  protected async run(request: RunRequest, sink?: EventSink): Promise<AgentResult<State, Output>> {
    const { settings } = this;
    const { [WITHIN]: within } = request.options as { [WITHIN]?: Host['within'] };
    if (this.draining && !within) {
      throw new ToolwrightError('The agent is shutting down, and takes no new runs.');
    }
    this.running++;
    try {
      const middleware = await middlewareOf(settings.registry.settings);
      const host = { middleware, sink, within, isDraining: () => this.draining !== undefined };
      const result = await wrapRun(request, host, (passed) => openRun(settings, passed, host));
      return result as AgentResult<State, Output>;
    } finally {
      if (--this.running === 0) this.draining?.splice(0).forEach((wake) => wake());
    }
  }
}

/** Scans the toolkits and checks the options. Every mistake that can be found at start-up throws here. */
export function createAgent<Context extends object = Fields, State extends object = Fields, Output = unknown>(
  options: AgentOptions<Context, State, Output>,
): AgentExecutor<Fields extends Context ? object : Context, State, Output> {
  return new AgentExecutor(options as unknown as AgentOptions<never, never, unknown>);
}
