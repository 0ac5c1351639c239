import { isPromise } from '../async/promises';
import type { AgentResult } from './agent-result';
import type { ToolCall, ToolMessage } from './message';

/** What happens in a run. Events are for the server: they hold reasoning, raw results and state. */
export type AgentEvent<State = Record<string, unknown>, Output = unknown> =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  | { type: 'tool_call'; call: ToolCall }
  | { type: 'progress'; toolCallId: string; data: unknown }
  | { type: 'tool_result'; message: ToolMessage }
  /** A model call starts again: discard its text so far. */
  | { type: 'reset' }
  | { type: 'done'; result: AgentResult<State, Output> };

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
