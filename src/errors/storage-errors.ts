import { ToolwrightError } from './toolwright-error';

/** The database failed, holds a newer format, or was given a value that it cannot store unchanged. */
export class StorageError extends ToolwrightError {
  override name = 'StorageError';
}

/** The run no longer holds its thread: it stalled for so long that another run took over. */
export class LeaseLostError extends StorageError {
  override name = 'LeaseLostError';
}
