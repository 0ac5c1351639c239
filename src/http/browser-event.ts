import type { StopReason } from '../messages/agent-result';
import type { PendingCall } from '../messages/approval';
import type { AgentEvent } from '../messages/events';

/** What a browser gets of a run. The last event is `done` or `error`; without either, the connection was cut. */
export type BrowserEvent =
  | { type: 'text'; text: string }
  /** A model call starts again: discard its text so far. */
  | { type: 'reset' }
  | { type: 'tool_call'; toolCallId: string; name: string; within?: string }
  | { type: 'progress'; toolCallId: string; data?: unknown; within?: string }
  | { type: 'tool_result'; toolCallId: string; name: string; status: 'success' | 'error'; within?: string }
  | { type: 'done'; output: string; stopReason: StopReason; pending: PendingCall[] }
  | { type: 'error'; message: string };

/** Every field is named here, so that one which is added to an event later stays on the server. */
export function toBrowserEvent(event: AgentEvent<unknown>): BrowserEvent | undefined {
  switch (event.type) {
    case 'text':
      return { type: 'text', text: event.text };
    case 'reset':
      return { type: 'reset' };
    case 'tool_call':
      return { type: 'tool_call', toolCallId: event.call.id, name: event.call.name, within: event.within };
    case 'progress':
      return { type: 'progress', toolCallId: event.toolCallId, data: event.data, within: event.within };
    case 'tool_result': {
      const { toolCallId, name, status } = event.message;
      return { type: 'tool_result', toolCallId, name, status, within: event.within };
    }
    case 'done': {
      const { output, stopReason, pending } = event.result;
      return {
        type: 'done',
        output,
        stopReason,
        pending: pending.map(({ id, name, args, kind, within }) => ({ id, name, args, kind, within })),
      };
    }
    default:
      return undefined;
  }
}
