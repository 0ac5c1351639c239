import type { ToolMessage } from '../../messages/message';
import { errorResult, FEEDBACK, interrupted } from '../../tools/call/feedback';
import { outcomeOfExternal, success } from '../../tools/call/finalise';
import type { Entry, Halt } from '../log/records';
import type { CallProgress } from '../log/round';
import { waitOf } from './ending';
import type { Run } from './run';
import { roundEntry } from './state-entries';

/**
 * Ends a run that failed or was aborted, so that every call has its result, except those that `resume` can still take up:
 * calls that the application knows to be waiting and, after a failure, answered ones and those with calls inside.
 */
export async function halt(run: Run, reason: Halt): Promise<void> {
  const { conversation, journal, environment } = run;
  const { thread, conversation: whole } = journal.root;
  const told = reason === 'cancelled' ? run.listener?.told?.() : undefined;
  while (!conversation.stop || conversation.openRound) {
    const round = conversation.openRound;
    const pending = (whole.openRound?.hasPaused && round?.pending()) || [];
    const keeps = ({ call, decision, externalResult, started, inner }: CallProgress): boolean =>
      pending.some(({ id, within }) => (within ?? id) === call.id) ||
      externalResult !== undefined ||
      (reason === 'failed' && (inner ? !!thread : !!whole.openRound?.hasPaused && !!decision?.approve && !started));
    const stop: Entry = {
      type: 'stop',
      reason: pending.length > 0 ? waitOf(pending) : reason,
      runId: environment.config.runId,
      ...((told?.text || told?.reasoning) && { unfinished: { ...told } }),
    };
    if (await journal.append(...(await closingEntries(run, FEEDBACK.notRun, keeps)), stop)) return;
  }
}

/** Closes all that the last run left open, for a message that takes the conversation on without it. */
export async function closeOpenRound(run: Run): Promise<void> {
  while (run.conversation.openRound) await run.journal.append(...(await closingEntries(run, FEEDBACK.superseded)));
}

/** A result for each open call, and the updates of those that finished. */
async function closingEntries(
  run: Run,
  ifWaiting: string,
  keeps?: (progress: CallProgress) => boolean,
): Promise<Entry[]> {
  const round = run.conversation.openRound;
  if (!round) return [];
  const entries: Entry[] = [];
  let isWhole = true;
  for (const [index, progress] of round.calls.entries()) {
    if (progress.result) continue;
    if (keeps?.(progress)) {
      isWhole = false;
      continue;
    }
    const place = { step: round.step, index };
    // Taking the start as well keeps a call that is said not to have run from starting elsewhere.
    if (!progress.started) entries.push({ type: 'start', ...place, attempt: progress.attempts, harmless: true });
    entries.push({ type: 'result', ...place, message: closingMessage(run, progress, ifWaiting) });
  }
  return isWhole && round.hasUpdates() ? [...entries, (await roundEntry(run, round)).entry] : entries;
}

function closingMessage({ environment, journal }: Run, progress: CallProgress, ifWaiting: string): ToolMessage {
  const { call, waiting, decision, externalResult, started } = progress;
  if (externalResult) {
    const isMasked = environment.middleware.some((layer) => layer.wrapToolCall);
    return isMasked ? success(call, FEEDBACK.withheld) : outcomeOfExternal(call, externalResult).message;
  }
  if (waiting?.kind === 'inner') return errorResult(call, FEEDBACK.abandoned);
  if (waiting?.kind === 'external' && journal.root.conversation.openRound?.hasPaused) {
    return waiting.readOnly ? errorResult(call, FEEDBACK.unanswered) : interrupted(call);
  }
  if (started) return interrupted(call);
  if (decision?.approve === false) return errorResult(call, FEEDBACK.denied(decision.reason));
  return errorResult(call, waiting?.kind === 'approval' ? ifWaiting : FEEDBACK.notRun);
}
