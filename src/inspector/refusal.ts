import type { Problem } from '../index';
import { failureOf } from './show';

/** A request that the inspector will not serve. Its message is all that there is to say. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly problems?: readonly Problem[],
  ) {
    super(message);
  }
}

/** The answer to a request, which can pass between processes. */
export interface Reply {
  status: number;
  json: string;
}

export function replyOf(value: unknown, status = 200): Reply {
  return { status, json: JSON.stringify(value) };
}

export function errorReply(error: unknown): Reply {
  if (error instanceof Refusal) return replyOf({ message: error.message, problems: error.problems }, error.status);
  return replyOf(failureOf(error), 500);
}
