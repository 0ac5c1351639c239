import type { AgentEvent, AgentResult } from '../index';

/** A run on the workers. It goes on whether or not anybody waits for it. */
export interface RemoteRun<State = Record<string, unknown>, Output = unknown> {
  /** Pass it to `attach`, in any process. */
  readonly id: string;
  readonly threadId: string | undefined;
  /** Settles as `invoke` would. The signal ends the wait, and not the run. */
  result(options?: { signal?: AbortSignal }): Promise<AgentResult<State, Output>>;
  /** The events from the start of the run, and then live. Leaving the loop, or the signal, does not end the run. */
  events(options?: { signal?: AbortSignal; detailed?: boolean }): AsyncIterableIterator<AgentEvent<State, Output>>;
  /** Stops the run, and gives `false` if it had ended. Its `result` rejects with an `AbortError`. */
  cancel(): Promise<boolean>;
}
