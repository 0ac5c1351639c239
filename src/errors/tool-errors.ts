import { ToolwrightError } from './toolwright-error';

/** Thrown by a tool for an expected failure. With `handleToolError`, its message goes to the model. */
export class ToolException extends ToolwrightError {
  override name = 'ToolException';
}

/**
 * Thrown by a tool that cannot tell whether it had its effect, as when a connection is lost after a request was sent.
 * The model gets its message, and the call is treated like one that timed out.
 */
export class UnknownOutcomeException extends ToolException {
  override name = 'UnknownOutcomeException';
}

/** One thing that is wrong with a value. */
export interface Problem {
  /** Such as `items[2].quantity`; empty for the value as a whole. */
  path: string;
  /** What was expected there. */
  message: string;
}

/** A call that cannot run as it was made: an unknown tool, broken JSON or invalid arguments. */
export class ToolInputError extends ToolwrightError {
  override name = 'ToolInputError';

  constructor(
    message: string,
    readonly toolName: string,
    readonly problems: readonly Problem[] = [],
  ) {
    super(message);
  }
}

/** From a tool's `invoke`, when there is no value to return: the call was refused, or it timed out. */
export class ToolCallError extends ToolwrightError {
  override name = 'ToolCallError';
}
