import { ToolwrightError } from './toolwright-error';

/** Mistakes in how tools are declared, found when they are scanned. */
export class DefinitionError extends ToolwrightError {
  override name = 'DefinitionError';

  /** @param mistakes One line for each, with its place and its fix. */
  constructor(readonly mistakes: readonly string[]) {
    const heading = mistakes.length === 1 ? '1 mistake' : `${mistakes.length} mistakes`;
    super(`${heading} in the definitions:\n${mistakes.map((mistake) => `- ${mistake}`).join('\n')}`);
  }
}

/**
 * The application used toolwright wrongly: a bad option, a missing key, a context that lacks a value.
 * It is for the developer, so no error policy hands it to the model.
 */
export class UsageError extends ToolwrightError {
  override name = 'UsageError';
}

/** A decision came for a call that does not wait for one. Most often it has been decided already. */
export class NotPendingError extends UsageError {
  override name = 'NotPendingError';
}

/**
 * Thrown by a guard or a method whose caller's credentials are missing or stale, before it had any effect.
 * A person's approval of the call is kept for a `resume` with better ones.
 */
export class CredentialsError extends UsageError {
  override name = 'CredentialsError';
}
