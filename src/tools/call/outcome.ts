import type { WaitKind } from '../../messages/approval';
import type { ToolCall, ToolMessage } from '../../messages/message';
import type { StateValues } from '../../runtime/state';
import type { Approval } from './call-request';
import { errorResult, unknownResult } from './feedback';

/** The call has its result. */
export interface Answered {
  kind: 'answered';
  message: ToolMessage;
  /** The method's own value, or the text of an error that a policy handled. Absent for a call that was refused. */
  returned?: { value: unknown };
  /** The value that the content spells in JSON. Absent when the content is only text. */
  data?: unknown;
  /** There was no value, and the content only says so. */
  isEmpty?: boolean;
  /** A line for the model that is no part of the result. */
  note?: string;
  update?: StateValues;
  direct?: boolean;
}

/** The call has a result too, but the route must throw this error, which no policy handled. */
export interface Failed extends Omit<Answered, 'kind'> {
  kind: 'failed';
  error: unknown;
}

/** The call waits: for somebody's answer, or for the calls inside it, which do. */
interface Waiting {
  kind: 'waiting';
  for: WaitKind | 'inner';
  /** What somebody is shown, and what then runs. */
  args?: Record<string, unknown>;
  defaults?: Approval['defaults'];
  note?: string;
}

/** The call gets no result from this attempt. Without an error, somebody else has taken it over. */
export interface Stopped {
  kind: 'stopped';
  error?: unknown;
}

/** How one pass through the pipeline ends. */
export type Outcome = Answered | Failed | Waiting | Stopped;

export function refused(call: ToolCall, text: string): Answered {
  return { kind: 'answered', message: errorResult(call, text) };
}

export function unknown(call: ToolCall, text: string): Answered {
  return { kind: 'answered', message: unknownResult(call, text) };
}
