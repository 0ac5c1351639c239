import type { Awaitable } from '../async/promises';

/** A call that waits for a decision. Its arguments are valid. */
export interface PendingCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

/** A person's answer to a pending call. `args` replaces all the arguments; `by` is stored and not shown to the model. */
export type Decision =
  { approve: true; args?: Record<string, unknown>; by?: string } | { approve: false; reason?: string; by?: string };

/** Decides on the spot, for routes that cannot pause. */
export type Approve = (call: PendingCall) => Awaitable<boolean | Decision>;

/** Only a clear yes approves. */
export function toDecision(answer: boolean | Decision | undefined): Decision {
  if (typeof answer !== 'object' || answer === null) return { approve: answer === true };
  return answer.approve === true ? answer : { ...answer, approve: false };
}
