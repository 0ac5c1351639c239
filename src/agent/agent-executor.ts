import { notify } from '../messages/events';
import type { AgentEvent } from '../messages/events';
import { wrapped } from '../runtime/middleware';
import type { RunRequest } from '../runtime/middleware';
import { middlewareOf } from '../tools/environment';
import type { ToolRegistry } from '../tools/tool-registry';
import type { AgentInput, AgentOptions, InvokeOptions, ResumeOptions } from './agent-options';
import type { AgentResult } from '../messages/agent-result';
import { AgentThreads } from './agent-threads';
import { EventStream } from './event-stream';
import type { EventSink } from './run';
import { settingsOf } from './settings';
import type { AgentSettings } from './settings';
import { startRun } from './start-run';

type Fields = Record<string, unknown>;

/** Runs a model with tools. It keeps nothing of a run, so one executor serves any number of them at once. */
export class AgentExecutor<Context extends object = object, State extends object = Fields, Output = unknown> {
  readonly tools: ToolRegistry;
  readonly threads: AgentThreads<Context, State>;
  /** @internal */
  readonly settings: AgentSettings;

  /** Prefer `createAgent`, which infers the types. */
  constructor(options: AgentOptions<never, never, unknown>) {
    this.settings = settingsOf(options as unknown as AgentOptions);
    this.tools = this.settings.registry;
    this.threads = new AgentThreads(this.settings);
  }

  /** Runs until the model answers, a tool returns directly, or a call waits for approval. */
  invoke(input: AgentInput, options: InvokeOptions<Context, State> = {}): Promise<AgentResult<State, Output>> {
    return this.run({ input: input ?? { messages: [] }, options });
  }

  /** The same run as `invoke`, as live events. Leaving the loop aborts it. */
  stream(
    input: AgentInput,
    options: InvokeOptions<Context, State> = {},
  ): AsyncIterableIterator<AgentEvent<State, Output>> {
    return this.events({ input: input ?? { messages: [] }, options });
  }

  /** Goes on with a thread that waits for decisions, or that a crash or an error stopped. */
  resume(threadId: string, options: ResumeOptions<Context, State> = {}): Promise<AgentResult<State, Output>> {
    return this.run({ options: { ...options, threadId } });
  }

  /** The same run as `resume`, as live events. */
  streamResume(
    threadId: string,
    options: ResumeOptions<Context, State> = {},
  ): AsyncIterableIterator<AgentEvent<State, Output>> {
    return this.events({ options: { ...options, threadId } });
  }

  private events({ input, options }: RunRequest): AsyncIterableIterator<AgentEvent<State, Output>> {
    const start = (sink: EventSink, signal: AbortSignal): Promise<unknown> =>
      this.run({ input, options: { ...options, signal } }, sink);
    return new EventStream(start, options.signal) as AsyncIterableIterator<AgentEvent<State, Output>>;
  }

  private run(request: RunRequest, sink?: EventSink): Promise<AgentResult<State, Output>> {
    return this.start(request, sink).then((result) => {
      notify(request.options.callbacks ?? [], { type: 'done', result });
      sink?.push({ type: 'done', result });
      return result as AgentResult<State, Output>;
    });
  }

  private async start(request: RunRequest, sink?: EventSink): Promise<AgentResult> {
    const middleware = middlewareOf(this.tools.settings);
    return wrapped(middleware, 'wrapRun', (passed) => startRun(this.settings, passed, sink))(request);
  }
}

/** Scans the toolkits and checks the options. Every mistake that can be found at start-up throws here. */
export function createAgent<Context extends object = Fields, State extends object = Fields, Output = unknown>(
  options: AgentOptions<Context, State, Output>,
): AgentExecutor<Fields extends Context ? object : Context, State, Output> {
  return new AgentExecutor(options as unknown as AgentOptions<never, never, unknown>);
}
