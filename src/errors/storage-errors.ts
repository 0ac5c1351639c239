import { ToolwrightError } from './toolwright-error';

/** The database failed, holds a newer format, or was given a value that it cannot store unchanged. */
export class StorageError extends ToolwrightError {
  override name = 'StorageError';
}

/** The run no longer holds its thread: it stalled for so long that another run took over. */
export class LeaseLostError extends StorageError {
  override name = 'LeaseLostError';
}

/** A run waited 5 minutes for its turn on a thread, or found 100 others waiting. Nothing of it was stored. */
export class ThreadBusyError extends ToolwrightError {
  override name = 'ThreadBusyError';
}
