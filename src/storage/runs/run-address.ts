import type { ThreadRef } from '../../runtime/threads';

/** No application can have this scope, since its part is empty. */
export const HIDDEN_SCOPE = [''];

/** Whose run it is, and on which thread. */
interface RunAddress {
  scope: readonly string[];
  threadId?: string;
}

export interface SentRun {
  id: string;
  address: RunAddress;
}

/** The JSON that a driver keeps with its runs. The tables do not look into it. */
export interface RunData {
  options: unknown;
  opening: unknown;
  failure: unknown;
  event: unknown;
}

/** A run without a `threadId` gets a thread of its own, which is removed with it. */
export function refOf({ id, address: { scope, threadId } }: SentRun): ThreadRef {
  return threadId === undefined ? { scope: HIDDEN_SCOPE, id } : { scope, id: threadId };
}
