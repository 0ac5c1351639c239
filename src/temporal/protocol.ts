// What passes through Temporal. Workflows that are under way hold these in their histories.
import type { CallPlace } from '../agent/steps';

export interface QueuedRun {
  id: string;
  cancelled: boolean;
}

export interface ThreadWork {
  takeoverMs: number;
  queue: QueuedRun[];
}

export type ThreadWorkflow = (work: ThreadWork) => Promise<void>;

export interface OpenCalls {
  calls: CallPlace[];
  maxConcurrency?: number;
}

/** The two steps as the workflow sees them. They take and give only ids, and reject only to be tried again. */
export interface Activities {
  /** Gives `null` when the run has ended. It is also the step that halts a run which has failed or was cancelled. */
  advance(run: QueuedRun): Promise<OpenCalls | null>;
  runCall(runId: string, place: CallPlace): Promise<void>;
}
