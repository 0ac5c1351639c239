import type { Decision } from '../messages/approval';
import { errorResult, FEEDBACK, unknownResult } from '../tools/feedback';
import type { Entry, Halt } from './records';
import { isPending } from './round';
import type { CallProgress } from './round';
import type { Run } from './run';

/** Ends a run that failed or was aborted, so that every call has its result. */
export async function halt(run: Run, reason: Halt): Promise<void> {
  const { conversation } = run;
  while (!conversation.stop || conversation.openRound) {
    await closeOpenRound(run, { ifPending: FEEDBACK.notRun, then: { type: 'stop', reason } });
  }
}

/**
 * Like `halt`, but a resumed run that is cut short takes no approval with it: undecided calls stay pending,
 * and after a failure an approved call that has not started stays approved.
 */
export async function haltKeepingApprovals(run: Run, reason: Halt): Promise<void> {
  const round = run.conversation.openRound;
  const keep = (progress: CallProgress): boolean =>
    isPending(progress) ||
    (reason === 'failed' && !!progress.decision?.approve && !progress.started && !progress.result);
  if (!round?.hasPaused || !round.calls.some(keep)) return halt(run, reason);
  const then: Entry = { type: 'stop', reason: round.calls.some(isPending) ? 'approval' : reason };
  await closeOpenRound(run, { ifPending: FEEDBACK.notRun, then, keep });
}

/**
 * Gives each open call its result and applies the updates of those that finished, in one write with `then`.
 * That write does nothing if another writer has got to one of the calls.
 */
export async function closeOpenRound(
  { conversation, journal, environment }: Run,
  { ifPending, then, keep }: { ifPending: string; then?: Entry; keep?: (progress: CallProgress) => boolean },
): Promise<void> {
  const round = conversation.openRound;
  const entries: Entry[] = [];
  const closing = round?.calls.filter(({ result }) => !result) ?? [];
  round?.calls.forEach((progress, index) => {
    if (progress.result || keep?.(progress)) return;
    const place = { step: round.step, index };
    const { call, started } = progress;
    // Taking the start as well keeps a call that is said not to have run from starting elsewhere.
    if (!started) entries.push({ type: 'start', ...place });
    const message = started
      ? unknownResult(call, FEEDBACK.interrupted)
      : errorResult(call, isPending(progress) ? ifPending : notRun(progress.decision));
    entries.push({ type: 'result', ...place, message });
  });
  if (round?.hasUpdates() && !keep) {
    entries.push({ type: 'round', step: round.step, rejected: conversation.planUpdates(round).rejected });
  }
  if (!(await journal.append(...entries, ...(then ? [then] : [])))) return;
  for (const { hosted, result } of closing) {
    if (!hosted && result) environment.emit({ type: 'tool_result', message: result.message });
  }
}

function notRun(decision: Decision | undefined): string {
  return decision?.approve === false ? FEEDBACK.denied(decision.reason) : FEEDBACK.notRun;
}
