import type { Awaitable } from '../async/promises';

/** A call waits for a person's decision, or for somebody else to run it and give its result. */
export type WaitKind = 'approval' | 'external';

/** A call that waits. */
export interface PendingCall {
  /** Unique in the thread. */
  id: string;
  name: string;
  /** Valid, and with the defaults that will apply. */
  args: Record<string, unknown>;
  kind: WaitKind;
  /** For a call of a script or a sub-agent: the id of the model's own call that it is inside. */
  within?: string;
}

/** What somebody else made of an external call. */
export type ExternalResult = { value?: unknown } | { error: string };

/** A person's answer to a pending call. `args` replaces all the arguments; `by` is stored and not shown to the model. */
export type Decision =
  { approve: true; args?: Record<string, unknown>; by?: string } | { approve: false; reason?: string; by?: string };

/** Decides on the spot, for routes that cannot pause. */
export type Approve = (call: PendingCall) => Awaitable<boolean | Decision>;

/** The arguments that a person put in place of the model's. */
export function editOf(decision: Decision | undefined): Record<string, unknown> | undefined {
  return decision?.approve ? decision.args : undefined;
}

/** Only a clear yes approves. */
export function toDecision(answer: boolean | Decision | undefined): Decision {
  if (typeof answer !== 'object' || answer === null) return { approve: answer === true };
  return answer.approve === true ? answer : { ...answer, approve: false };
}
