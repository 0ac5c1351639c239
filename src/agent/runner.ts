import type { AgentResult } from '../messages/agent-result';
import { notify } from '../messages/events';
import type { AgentEvent, Callback } from '../messages/events';
import { wrapped } from '../tools/middleware';
import type { Middleware, RunRequest } from '../tools/middleware';
import type { AgentInput } from '../tools/run-options';
import type { EventSink } from './events/event-stream';

const streaming = (): typeof import('./events/event-stream') => require('./events/event-stream');

export type Events<State, Output> = AsyncIterableIterator<AgentEvent<State, Output>>;

/** The ways to start a run, whether it runs here or on workers. The last three types are their options. */
export abstract class Runner<State, Output, Invoke extends object, Resume extends object, Regenerate extends object> {
  /** Runs until the model answers, a tool returns directly, or a call waits. */
  invoke(input: AgentInput, options = {} as Invoke): Promise<AgentResult<State, Output>> {
    return this.run({ input: input ?? { messages: [] }, options });
  }

  /** The same run as `invoke`, as live events. Leaving the loop aborts it. */
  stream(input: AgentInput, options = {} as Invoke): Events<State, Output> {
    return this.events({ input: input ?? { messages: [] }, options });
  }

  /** Goes on with a thread that waits for decisions or results, or that a crash or an error stopped. */
  resume(threadId: string, options = {} as Resume): Promise<AgentResult<State, Output>> {
    return this.run({ options: { ...options, threadId: threadId ?? '' } });
  }

  /** The same run as `resume`, as live events. */
  streamResume(threadId: string, options = {} as Resume): Events<State, Output> {
    return this.events({ options: { ...options, threadId: threadId ?? '' } });
  }

  /** Has the last answer written again. The turn's calls and results stay, and no call runs. */
  regenerate(threadId: string, options = {} as Regenerate): Promise<AgentResult<State, Output>> {
    return this.run({ options: { ...options, threadId: threadId ?? '' }, regenerate: true });
  }

  /** The same run as `regenerate`, as live events. */
  streamRegenerate(threadId: string, options = {} as Regenerate): Events<State, Output> {
    return this.events({ options: { ...options, threadId: threadId ?? '' }, regenerate: true });
  }

  /** @internal */
  protected abstract run(request: RunRequest, sink?: EventSink): Promise<AgentResult<State, Output>>;

  private events(request: RunRequest): Events<State, Output> {
    const start = (sink: EventSink, signal: AbortSignal): Promise<unknown> =>
      this.run({ ...request, options: { ...request.options, signal } }, sink);
    return new (streaming().EventStream)(start, request.options.signal) as Events<State, Output>;
  }
}

/** Takes a request through `wrapRun`, and then gives `done` to the sink and to every callback, those that it added too. */
export async function wrapRun(
  request: RunRequest,
  { middleware, sink }: { middleware: readonly Middleware[]; sink?: EventSink },
  open: (request: RunRequest) => Promise<AgentResult>,
): Promise<AgentResult> {
  const callbacks = new Set(callbacksOf(request));
  const result = await wrapped(middleware, 'wrapRun', (passed) => {
    for (const callback of callbacksOf(passed)) callbacks.add(callback);
    return open({ input: passed.input, options: passed.options, regenerate: request.regenerate });
  })(request);
  notify([...callbacks], { type: 'done', result });
  sink?.push({ type: 'done', result });
  return result;
}

/** Anything else than a list is refused when the run opens. */
function callbacksOf({ options: { callbacks } }: RunRequest): readonly Callback[] {
  return Array.isArray(callbacks) ? callbacks : [];
}
