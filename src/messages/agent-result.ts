import type { Message } from './message';
import type { Usage } from './usage';
import type { PendingCall, WaitKind } from './approval';

/** Why a run ended: the model answered, a tool returned directly, a call waits, the model refused, or its text was cut. */
export type StopReason = 'answer' | 'direct' | WaitKind | 'refusal' | 'length';

export interface AgentResult<State = Record<string, unknown>, Output = unknown> {
  /** The answer, or the whole text of the direct results. */
  output: string;
  stopReason: StopReason;
  /** The whole conversation, without the system prompt. */
  messages: Message[];
  state: State & Record<string, unknown>;
  /** The totals of this run's model calls. After a pause or a failure, `resume` counts from 0. */
  usage: Usage;
  /** The calls that wait for a decision or a result. */
  pending: PendingCall[];
  /** With `outputSchema`, the validated answer. Present when `stopReason` is `'answer'`. */
  structured?: Output;
}
