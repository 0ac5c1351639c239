import type { Decision, ExternalResult, WaitKind } from './approval';
import type { ToolCall, ToolMessage } from './message';

/** What has been written of a reply so far. */
export interface Told {
  text: string;
  reasoning: string;
}

/** A call as the log has it. The calls of a script, a sub-agent or the provider count only if a run paused for them. */
export interface CallDetails extends Pick<ToolCall, 'id' | 'name' | 'args'> {
  within?: string;
  /** The arguments that were put before somebody, for each kind of answer that a run paused for. */
  asked: Partial<Record<WaitKind, ToolCall['args']>>;
  waitsFor?: WaitKind;
  decision?: Decision;
  answer?: ExternalResult;
  /** As in its event: without the notes that the model gets below it. */
  result?: ToolMessage;
}

/** What a thread's messages do not tell, and a chat needs in order to show again what it streamed. */
export interface ThreadDetails {
  /** By the id of the assistant's message. An imported one has no entry. */
  calls: Map<string, CallDetails[]>;
  /** By the id of the user's message. `ending` is a direct result, or what was written when the run was cancelled. */
  turns: Map<string, { regenerations?: number; ending?: Told }>;
}
