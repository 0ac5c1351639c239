import type { ReactNode } from 'react';
import type { CallStatus, CallView, ModelStep, Run, ThreadState } from '../../protocol';

type AnyStatus = CallStatus | ModelStep['status'] | Run['status'] | ThreadState;

export const LOOKS: Record<AnyStatus, [tone: string, label: string]> = {
  running: ['busy', 'running'],
  approval: ['warning', 'needs approval'],
  external: ['warning', 'needs a result'],
  paused: ['warning', 'paused'],
  success: ['good', 'ok'],
  answer: ['good', 'finished'],
  finished: ['good', 'finished'],
  direct: ['good', 'direct answer'],
  length: ['warning', 'cut by the length limit'],
  refusal: ['warning', 'refused by the model'],
  retried: ['warning', 'failed, and retried'],
  failed: ['bad', 'failed'],
  error: ['bad', 'error result'],
  threw: ['bad', 'threw'],
  invalid: ['bad', 'invalid call'],
  unauthorized: ['bad', 'not authorized'],
  timedOut: ['bad', 'timed out'],
  crashed: ['bad', 'crashed'],
  unknown: ['bad', 'outcome unknown'],
  interrupted: ['plain', 'interrupted'],
  denied: ['plain', 'denied'],
  notRun: ['plain', 'not run'],
  cancelled: ['plain', 'stopped'],
};

/** A run of a thread has ended, whatever has since become of the calls that it left waiting. */
export function pastStatus(status: AnyStatus, { threadId }: Run): AnyStatus {
  return threadId !== undefined && (status === 'approval' || status === 'external') ? 'paused' : status;
}

export function Status({ of }: { of: AnyStatus }): ReactNode {
  const [tone, label] = LOOKS[of];
  return <span className={`badge status ${tone}`}>{label}</span>;
}

export function Marks({ marks }: { marks: string[] }): ReactNode {
  return marks.map((mark) => (
    <span key={mark} className="badge plain">
      {mark}
    </span>
  ));
}

/** Who decided, and what else there is to say of a call. */
export function marksOf({ decision, edits, marks }: CallView): string[] {
  if (!decision) return marks;
  const verb = decision.approve && (edits.length > 0 ? 'edited and approved' : 'approved');
  const mark = [verb, decision.by && `by ${decision.by}`].filter(Boolean).join(' ');
  return mark ? [mark, ...marks] : marks;
}
