import { EventStream, scopeFor, threadOf } from '../agent/steps';
import type { EventSink } from '../agent/steps';
import type { AgentResult } from '../messages/agent-result';
import { UsageError } from '../errors';
import { onAbort, withinGrace } from '../async/abort';
import { notify } from '../messages/events';
import type { AgentEvent, Callback } from '../messages/events';
import { wrapped } from '../tools/middleware';
import type { RunRequest } from '../tools/middleware';
import { middlewareOf } from '../tools/environment';
import type { AgentInput, InvokeOptions, ResumeOptions } from '../tools/run-options';
import { followRun } from './follow-run';
import type { ClientParts } from './follow-run';
import type { RemoteRun } from './remote-run';
import type { RunQueue } from './run-queue';
import { newRun, refOf } from './run-request';
import type { NewRun } from './run-request';

const RUN_ID = /^[\da-f-]{36}$/;

type Fields = Record<string, unknown>;
type SentRun = Pick<NewRun, 'id' | 'address'>;

/** The options of `invoke`, without those that cannot leave the process. The context must be JSON. */
export type RemoteInvokeOptions<Context = object, State = Fields> = Omit<
  InvokeOptions<Context, State>,
  'store' | 'approve'
>;

/** The options of `resume`, without those that cannot leave the process. The context must be JSON. */
export type RemoteResumeOptions<Context = object, State = Fields> = Omit<
  ResumeOptions<Context, State>,
  'store' | 'approve'
>;

interface Parts extends ClientParts {
  queue: RunQueue;
  disconnect(): Promise<void>;
}

/** Sends an agent's runs to its workers. It calls no model and no tool itself. */
export class AgentClient<Context extends object = object, State extends object = Fields, Output = unknown> {
  readonly #parts: Parts;
  readonly #closing = new AbortController();
  #closed?: Promise<void>;

  /** @internal */
  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** As the executor's `invoke`. Its signal cancels the run. */
  invoke(input: AgentInput, options: RemoteInvokeOptions<Context, State> = {}): Promise<AgentResult<State, Output>> {
    return this.#run({ input: input ?? { messages: [] }, options }) as Promise<AgentResult<State, Output>>;
  }

  /** As the executor's `stream`. Leaving the loop cancels the run. */
  stream(
    input: AgentInput,
    options: RemoteInvokeOptions<Context, State> = {},
  ): AsyncIterableIterator<AgentEvent<State, Output>> {
    return this.#stream({ input: input ?? { messages: [] }, options });
  }

  /** Resolves as soon as the run is stored. From then on it needs no client. */
  start(
    input: AgentInput,
    options: Omit<RemoteInvokeOptions<Context, State>, 'signal' | 'callbacks'> = {},
  ): Promise<RemoteRun<State, Output>> {
    return this.#start({ input: input ?? { messages: [] }, options });
  }

  /** As the executor's `resume`. A crash needs none: another worker finishes the run. */
  resume(threadId: string, options: RemoteResumeOptions<Context, State> = {}): Promise<AgentResult<State, Output>> {
    return this.#run({ options: { ...options, threadId } }) as Promise<AgentResult<State, Output>>;
  }

  /** The same run as `resume`, as live events. */
  streamResume(
    threadId: string,
    options: RemoteResumeOptions<Context, State> = {},
  ): AsyncIterableIterator<AgentEvent<State, Output>> {
    return this.#stream({ options: { ...options, threadId } });
  }

  /** The same run as `resume`, without waiting for it. */
  startResume(
    threadId: string,
    options: Omit<RemoteResumeOptions<Context, State>, 'signal' | 'callbacks'> = {},
  ): Promise<RemoteRun<State, Output>> {
    return this.#start({ options: { ...options, threadId } });
  }

  /** The run with this id, or `null`. With `scope`, it needs the context, and reaches only that scope. */
  async attach(runId: string, options: { context?: Context } = {}): Promise<RemoteRun<State, Output> | null> {
    const scope = await scopeFor(this.#parts.agent, options.context);
    const id = String(runId).trim().toLowerCase();
    const run = RUN_ID.test(id) ? await this.#parts.queue.find(id) : undefined;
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

  #stream({ input, options }: RunRequest): AsyncIterableIterator<AgentEvent<State, Output>> {
    return eventsOf((sink, signal) => this.#run({ input, options: { ...options, signal } }, { sink }), options.signal);
  }

  /** `wrapRun` may hold a guard, so it wraps a started run too, for as long as this process lives. */
  async #start(request: RunRequest): Promise<RemoteRun<State, Output>> {
    if (!(await middlewareOf(this.#parts.agent.registry.settings)).some((layer) => layer.wrapRun)) {
      return this.#handle(await this.#send(request, true));
    }
    return new Promise((resolve, reject) => {
      const unsent = (): void =>
        reject(new UsageError('wrapRun answered without calling next, so no run was started.'));
      this.#run(request, { onSent: (run) => resolve(this.#handle(run)) }).then(unsent, reject);
    });
  }

  async #run(
    request: RunRequest,
    { sink, onSent }: { sink?: EventSink; onSent?(run: SentRun): void } = {},
  ): Promise<AgentResult> {
    const { agent, queue } = this.#parts;
    const sendAndFollow = async (passed: RunRequest): Promise<AgentResult> => {
      const { signal, callbacks } = passed.options;
      const run = await this.#send(passed, Boolean(sink ?? onSent));
      onSent?.(run);
      return this.#follow(run, { signal, callbacks, sink }).catch(async (error: unknown) => {
        if (signal?.aborted) await queue.cancel(run.id).catch(warnOfLostCancel);
        throw error;
      });
    };
    const chain = wrapped(await middlewareOf(agent.registry.settings), 'wrapRun', (passed) =>
      withinGrace(sendAndFollow(passed), passed.options.signal),
    );
    const result = await chain(request);
    notify(request.options.callbacks ?? [], { type: 'done', result });
    return result;
  }

  async #send(request: RunRequest, isStreamed: boolean): Promise<SentRun> {
    this.#closing.signal.throwIfAborted();
    const run = await newRun(this.#parts.agent, request, isStreamed);
    return { id: await this.#parts.queue.add(run), address: run.address };
  }

  async #follow(
    run: SentRun,
    { signal, sink, callbacks = [] }: { signal?: AbortSignal; sink?: EventSink; callbacks?: readonly Callback[] },
  ): Promise<AgentResult> {
    const controller = new AbortController();
    const links = [signal, this.#closing.signal].map(
      (from) => from && onAbort(from, () => controller.abort(from.reason)),
    );
    const onEvent = (event: AgentEvent): Promise<void> | undefined => {
      notify(callbacks, event);
      sink?.push(event);
      return sink?.drained();
    };
    try {
      const following = { signal: controller.signal, onEvent: sink || callbacks.length > 0 ? onEvent : undefined };
      return await followRun(this.#parts, { id: run.id, ref: refOf(run) }, following);
    } finally {
      links.forEach((unlink) => unlink?.());
    }
  }

  #handle(run: SentRun): RemoteRun<State, Output> {
    return {
      id: run.id,
      threadId: run.address.threadId,
      result: ({ signal } = {}) => this.#follow(run, { signal }) as Promise<AgentResult<State, Output>>,
      events: (options = {}) => eventsOf((sink, signal) => this.#follow(run, { sink, signal }), options.signal),
      cancel: () => this.#parts.queue.cancel(run.id),
    };
  }
}

function eventsOf<Event>(
  run: (sink: EventSink, signal: AbortSignal) => Promise<AgentResult>,
  signal: AbortSignal | undefined,
): AsyncIterableIterator<Event> {
  const start = async (sink: EventSink, left: AbortSignal): Promise<void> =>
    sink.push({ type: 'done', result: await run(sink, left) });
  return new EventStream(start, signal) as AsyncIterableIterator<Event>;
}

function warnOfLostCancel(error: Error): void {
  process.emitWarning(`toolwright could not cancel an aborted run, so it goes on: ${error.message}`);
}
