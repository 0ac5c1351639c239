import type { Message } from '../messages/message';
import { NO_USAGE } from '../messages/usage';
import type { Usage } from '../messages/usage';
import { ToolwrightError } from './toolwright-error';

/** A run that was stopped. Its `messages` are a valid history, in which every call has its result. */
abstract class RunError extends ToolwrightError {
  declare readonly messages: Message[];
  /** The run's tokens so far. */
  readonly usage: Usage;

  constructor(
    message: string,
    messages: Message[],
    { usage = NO_USAGE, ...options }: ErrorOptions & { usage?: Usage } = {},
  ) {
    super(message, options);
    this.usage = { ...usage };
    // Not enumerable, so that logging the error does not log the conversation.
    Object.defineProperty(this, 'messages', { value: messages });
  }
}

/** The run made `maxSteps` model calls without reaching an answer. */
export class StepLimitError extends RunError {
  override name = 'StepLimitError';
}

/** The turn has used `maxTotalTokens`, so no further model call was started. */
export class TokenLimitError extends RunError {
  override name = 'TokenLimitError';
}

/** The model made the same calls three rounds in a row, and all of them failed. */
export class RepeatedFailureError extends RunError {
  override name = 'RepeatedFailureError';
}

/** A state update could not be applied: calls collided on a key, a reducer threw, or a stored value was not JSON. */
export class StateConflictError extends RunError {
  override name = 'StateConflictError';
}

/** The model's answer did not fit `outputSchema`, even after corrections. */
export class OutputError extends RunError {
  override name = 'OutputError';
}
