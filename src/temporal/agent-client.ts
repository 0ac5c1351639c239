import { EventStream, middlewareOf, Runner, scopeFor, threadOf, wrapRun } from '../agent/steps';
import type { AgentExecutor, EventSink } from '../agent/steps';
import { onAbort, withinGrace } from '../async/abort';
import { UsageError } from '../errors';
import type {
  AgentEvent,
  AgentInput,
  AgentResult,
  InvokeOptions,
  RegenerateOptions,
  ResumeOptions,
  RunOptions,
  RunRequest,
} from '../index';
import { notify } from '../messages/events';
import type { SentRun } from '../storage/runs/run-address';
import { followRun } from './follow-run';
import type { ClientParts } from './follow-run';
import type { RemoteRun } from './remote-run';
import type { RunQueue } from './run-queue';
import { newRun } from './run-request';

const RUN_ID = /^[\da-f-]{36}$/;

type Fields = Record<string, unknown>;
type Remote<Options> = Omit<Options, 'store' | 'approve' | 'request'>;

/** The options of `invoke`, without those that cannot leave the process. The context must be JSON, and a model a name. */
export type RemoteInvokeOptions<Context = object, State = Fields> = Remote<InvokeOptions<Context, State>>;

/** The same of `resume`. */
export type RemoteResumeOptions<Context = object, State = Fields> = Remote<ResumeOptions<Context, State>>;

/** The same of `regenerate`. */
export type RemoteRegenerateOptions<Context = object, State = Fields> = Remote<RegenerateOptions<Context, State>>;

interface Parts extends ClientParts {
  queue: RunQueue;
  disconnect(): Promise<void>;
}

/** Sends an agent's runs to its workers. It calls no model and no tool itself. A run's signal cancels it. */
export class AgentClient<
  Context extends object = object,
  State extends object = Fields,
  Output = unknown,
> extends Runner<
  State,
  Output,
  RemoteInvokeOptions<Context, State>,
  RemoteResumeOptions<Context, State>,
  RemoteRegenerateOptions<Context, State>
> {
  /** The agent's own. */
  readonly threads: AgentExecutor<Context, State, Output>['threads'];
  readonly #executor: AgentExecutor<Context, State, Output>;
  readonly #parts: Parts;
  readonly #closing = new AbortController();
  #closed?: Promise<void>;

  /** @internal */
  constructor(executor: AgentExecutor<Context, State, Output>, parts: Parts) {
    super();
    this.threads = executor.threads;
    this.#executor = executor;
    this.#parts = parts;
  }

  /** Resolves as soon as the run is stored. From then on it needs no client. */
  start(
    input: AgentInput,
    options: Omit<RemoteInvokeOptions<Context, State>, 'signal' | 'callbacks'> = {},
  ): Promise<RemoteRun<State, Output>> {
    return this.#start({ input: input ?? { messages: [] }, options });
  }

  /** The same run as `resume`, without waiting for it. */
  startResume(
    threadId: string,
    options: Omit<RemoteResumeOptions<Context, State>, 'signal' | 'callbacks'> = {},
  ): Promise<RemoteRun<State, Output>> {
    return this.#start({ options: { ...options, threadId: threadId ?? '' } });
  }

  /** As the executor's `follow`, which gives each step as it is recorded. A `RemoteRun` also gives text as it is written. */
  follow(
    threadId: string,
    options?: Pick<RunOptions<Context>, 'context' | 'signal' | 'detailed'>,
  ): Promise<AsyncIterableIterator<AgentEvent<State, Output>> | null> {
    return this.#executor.follow(threadId, options);
  }

  /** As the executor's `cancel`. It also reaches a run that no worker has started yet, if no other is under way. */
  async cancel(threadId: string, options: { context?: Context } = {}): Promise<boolean> {
    if (await this.#executor.cancel(threadId, options)) return true;
    const { agent, queue } = this.#parts;
    return queue.cancelFirst(threadOf(agent, threadId, await scopeFor(agent, options.context))[1]);
  }

  /** The run with this id, or `null`. With `scope`, it needs the context, and reaches only that scope. */
  async attach(runId: string, options: { context?: Context } = {}): Promise<RemoteRun<State, Output> | null> {
    const scope = await scopeFor(this.#parts.agent, options.context);
    const id = String(runId).trim().toLowerCase();
    const run = RUN_ID.test(id) ? await this.#parts.queue.table.find(id) : undefined;
    return run && JSON.stringify(run.address.scope) === JSON.stringify(scope) ? this.#handle(run) : null;
  }

  /** The run that was last sent to a thread, or `null`. With `scope`, it needs the context. */
  async latest(threadId: string, options: { context?: Context } = {}): Promise<RemoteRun<State, Output> | null> {
    const [, ref] = threadOf(this.#parts.agent, threadId, await scopeFor(this.#parts.agent, options.context));
    const run = await this.#parts.queue.latest(ref);
    return run ? this.#handle(run) : null;
  }

  /** Ends this client's waits with an error, and disconnects. The runs go on. */
  close(): Promise<void> {
    this.#closing.abort(
      new UsageError('The client was closed. Its runs go on, and another client can attach to them.'),
    );
    return (this.#closed ??= this.#parts.disconnect());
  }

  /** `wrapRun` may hold a guard, so it wraps a started run too, for as long as this process lives. */
  async #start(request: RunRequest): Promise<RemoteRun<State, Output>> {
    if (!(await middlewareOf(this.#parts.agent.registry.settings)).some((layer) => layer.wrapRun)) {
      return this.#handle(await this.#send(request, true));
    }
    return new Promise((resolve, reject) => {
      const unsent = (): void =>
        reject(new UsageError('wrapRun answered without calling next, so no run was started.'));
      this.run(request, undefined, (run) => resolve(this.#handle(run))).then(unsent, reject);
    });
  }

  /** @internal */
  protected async run(
    request: RunRequest,
    sink?: EventSink,
    onSent?: (run: SentRun) => void,
  ): Promise<AgentResult<State, Output>> {
    const { agent, queue } = this.#parts;
    const sendAndFollow = async (passed: RunRequest): Promise<AgentResult> => {
      const { signal, callbacks, detailed } = passed.options;
      const run = await this.#send(passed, Boolean(sink ?? onSent));
      onSent?.(run);
      return this.#follow(run, { signal, callbacks, detailed, sink }).catch(async (error: unknown) => {
        if (signal?.aborted) await queue.cancel(run.id).catch(warnOfLostCancel);
        throw error;
      });
    };
    const host = { middleware: await middlewareOf(agent.registry.settings), sink };
    const result = await wrapRun(request, host, (passed) => withinGrace(sendAndFollow(passed), passed.options.signal));
    return result as AgentResult<State, Output>;
  }

  async #send(request: RunRequest, isStreamed: boolean): Promise<SentRun> {
    this.#closing.signal.throwIfAborted();
    const run = await newRun(this.#parts.agent, request, isStreamed);
    return { id: await this.#parts.queue.add(run), address: run.address };
  }

  async #follow(
    run: SentRun,
    { signal, sink, callbacks, detailed }: Pick<RunOptions, 'signal' | 'callbacks' | 'detailed'> & { sink?: EventSink },
  ): Promise<AgentResult> {
    const controller = new AbortController();
    const links = [signal, this.#closing.signal].map(
      (from) => from && onAbort(from, () => controller.abort(from.reason)),
    );
    const onEvent = (event: AgentEvent): Promise<void> | undefined => {
      notify(callbacks ?? [], event);
      sink?.push(event);
      return sink?.drained();
    };
    try {
      const following = {
        signal: controller.signal,
        detailed,
        onEvent: sink || callbacks?.length ? onEvent : undefined,
      };
      return await followRun(this.#parts, run, following);
    } finally {
      links.forEach((unlink) => unlink?.());
    }
  }

  #handle(run: SentRun): RemoteRun<State, Output> {
    return {
      id: run.id,
      threadId: run.address.threadId,
      result: ({ signal } = {}) => this.#follow(run, { signal }) as Promise<AgentResult<State, Output>>,
      events: (options = {}) => {
        const start = async (sink: EventSink, signal: AbortSignal): Promise<void> =>
          sink.push({ type: 'done', result: await this.#follow(run, { sink, signal, detailed: options.detailed }) });
        return new EventStream(start, options.signal) as AsyncIterableIterator<AgentEvent<State, Output>>;
      },
      cancel: () => this.#parts.queue.cancel(run.id),
    };
  }
}

function warnOfLostCancel(error: Error): void {
  process.emitWarning(`toolwright could not cancel an aborted run, so it goes on: ${error.message}`);
}
