import { isPromise } from '../async/promises';
import type { AgentResult } from './agent-result';
import type { PendingCall } from './approval';
import type { AssistantMessage, ToolCall, ToolMessage } from './message';

/**
 * What happens in a run. Events are for the server: they hold reasoning, raw results and state.
 * Those of a script's or a sub-agent's calls have `within`, the id of the model's own call that they are inside.
 */
export type AgentEvent<State = Record<string, unknown>, Output = unknown> =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  | { type: 'tool_call'; call: ToolCall; within?: string }
  | { type: 'progress'; toolCallId: string; data: unknown; within?: string }
  | { type: 'tool_result'; message: ToolMessage; within?: string }
  /** A model call starts again: discard its text so far. */
  | { type: 'reset' }
  /** From now on the model is shown a note in place of some of the messages at these places. */
  | { type: 'withheld'; reason: 'length' | 'refused'; indexes: number[] }
  | DetailEvent
  | { type: 'done'; result: AgentResult<State, Output> };

/** The events that a run raises only with `detailed: true`. */
type DetailEvent =
  | { type: 'step_start' }
  /** More of the JSON of a call's arguments. A `reset` takes it back. */
  | { type: 'arguments'; id: string; name: string; text: string }
  /** The reply is recorded, and its `tool_call` events have been raised. Its calls run next. */
  | { type: 'step_end'; message: AssistantMessage }
  | { type: 'waiting'; call: PendingCall };

/** Watches a run. It is not awaited, and what it throws becomes a process warning, not a failure of the run. */
export type Callback = (event: AgentEvent) => unknown;

export function notify(callbacks: readonly Callback[], event: AgentEvent): void {
  for (const callback of callbacks) {
    try {
      const returned = callback(event);
      if (isPromise(returned)) returned.then(undefined, warn);
    } catch (error) {
      warn(error);
    }
  }
}

function warn(error: unknown): void {
  process.emitWarning(`A toolwright callback threw, and the run went on: ${String(error)}`);
}
