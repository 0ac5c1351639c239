export { ModelError } from './model-error';
export { OutputError, RepeatedFailureError, StateConflictError, StepLimitError, TokenLimitError } from './run-errors';
export { CredentialsError, DefinitionError, NotPendingError, UsageError } from './setup-errors';
export { LeaseLostError, StorageError, ThreadBusyError } from './storage-errors';
export { ToolCallError, ToolException, ToolInputError, UnknownOutcomeException } from './tool-errors';
export type { Problem } from './tool-errors';
export { ToolwrightError } from './toolwright-error';
