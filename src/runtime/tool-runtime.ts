import type { Message } from '../messages/message';
import type { Callback } from '../messages/events';
import type { Store } from './store';

export interface RunConfig {
  /** The same for every call that one user message leads to, across pauses and crashes. */
  readonly runId: string;
  readonly threadId: string | undefined;
  readonly tags: readonly string[];
  readonly metadata: Readonly<Record<string, unknown>>;
  readonly callbacks: readonly Callback[];
}

export type ReadonlyState<State = Record<string, unknown>> = Readonly<State> & {
  readonly messages: readonly Message[];
};

/** What a tool can reach during a call, through `@InjectRuntime()`. The model sees none of it. */
export interface ToolRuntime<Context = Record<string, unknown>, State = Record<string, unknown>> {
  /** What the application passed for this run. */
  readonly context: Readonly<Context>;
  /** The conversation and its state, as they stood when the round began. Return a `Command` to change the state. */
  readonly state: ReadonlyState<State>;
  /** Memory across conversations, under the agent's `scope`. */
  readonly store: Store;
  /** Sends a `progress` event to the run's stream and callbacks. */
  readonly streamWriter: (data: unknown) => void;
  readonly config: RunConfig;
  readonly toolCallId: string;
  /** Fires when the call times out or the run is aborted. */
  readonly signal: AbortSignal;
  /** Unique to this call, and the same across retries and recovery. Pass it to payment and mail APIs. */
  readonly idempotencyKey: string;
  /** The run's `request` option. It is not enumerable, so that logging the runtime does not log credentials. */
  readonly request?: unknown;
}
