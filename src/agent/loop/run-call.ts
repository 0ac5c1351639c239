import { CredentialsError, StateConflictError, ToolwrightError, UsageError } from '../../errors';
import { editOf } from '../../messages/approval';
import { ActiveCall } from '../../tools/call/active-call';
import type { Approval, CallRequest } from '../../tools/call/call-request';
import { execute } from '../../tools/call/execute';
import { FEEDBACK, interrupted } from '../../tools/call/feedback';
import { finalise, outcomeOfExternal, success } from '../../tools/call/finalise';
import type { Answered, Failed, Outcome } from '../../tools/call/outcome';
import { decideNow, denied, prepare, withArguments } from '../../tools/call/prepare';
import { wrapCall } from '../../tools/call/wrap-call';
import { OUTER } from '../../tools/scan/scanned-tool';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { CallPlace, Entry, EntryOf } from '../log/records';
import type { CallProgress } from '../log/round';
import type { Run } from './run';
import { storable } from './storable';
import type { Storable } from './storable';

/**
 * The second of the two steps. It takes one call as far as it can go, and records how far that was.
 * It rejects with an error that no policy handled, after it has recorded the call's result.
 */
export async function runCall(run: Run, place: CallPlace): Promise<void> {
  const { conversation, journal } = run;
  const progress = conversation.progressOf(place);
  if (progress?.result?.failed) throw new ToolwrightError(`${progress.call.name} failed in an earlier attempt.`);
  if (!progress || progress.result || progress.waiting || conversation.stop) return;

  const slot = run.slots && !run.tools.find(progress.call.name)?.options[OUTER] ? run.slots.enter() : undefined;
  if (slot?.turn) await slot.turn;
  const active = new ActiveCall(requestOf(run, place, progress));
  const options = active.tool?.options;
  let outcome: Outcome;
  try {
    if (progress.hosted) outcome = await answerProvider(run, place, active);
    else if (progress.started && !options?.idempotent && !canGoOnInside(run, progress, options)) {
      outcome = { kind: 'answered', message: interrupted(progress.call) };
    } else outcome = await wrapCall(active, stagesOf(run, place, progress));
  } finally {
    active.end();
    slot?.leave();
  }

  if (outcome.kind === 'stopped') {
    if (outcome.error !== undefined) throw outcome.error;
  } else if (outcome.kind === 'waiting') {
    const { for: kind, args, defaults, note } = outcome;
    const readOnly = options?.readOnly || undefined;
    await journal.append({ type: 'wait', ...place, kind, args, defaults, note, readOnly });
  } else {
    if (progress.inner || outcome.kind === 'failed') await keepOpenIfResumable(run, place, outcome);
    const kept: Storable = journal.root.thread ? storable(outcome) : outcome;
    await journal.append(resultEntry(run, place, outcome, kept));
    if (outcome.kind === 'failed') throw outcome.error;
    if (kept.problem) {
      throw new StateConflictError(kept.problem, conversation.messages(), { usage: conversation.turn!.usage });
    }
  }
}

/** Whether the log knows all that an outer call has done so far. Format 1 holds nothing of a sub-agent. */
function canGoOnInside({ journal }: Run, { inner }: CallProgress, options?: ScannedTool['options']): boolean {
  const isFormat2 = journal.root.conversation.turn!.input.at !== undefined;
  return Boolean(inner?.length || (isFormat2 && options?.[OUTER]?.isRecorded));
}

/** The three stages, with what happens between them written down. */
function stagesOf(run: Run, place: CallPlace, progress: CallProgress): (active: ActiveCall) => Promise<Outcome> {
  const { journal, conversation } = run;
  const { root } = journal;
  let isOurs = progress.started;
  return async (active) => {
    if (progress.externalResult) return outcomeOfExternal(progress.call, progress.externalResult);
    const prepared = await prepare(active);
    try {
      if (active.decided) await recordDecision(run, place, active.decided);
      if (prepared.kind !== 'ready') return prepared;
      if (root.thread && run.isClosing?.()) {
        root.abandon(new ToolwrightError('The process is shutting down, so the run has stopped. Resume its thread.'));
      }
      const harmless = prepared.tool.options.readOnly || undefined;
      const { step, index } = place;
      isOurs ||= await journal.append({
        type: 'start',
        step,
        index,
        attempt: progress.attempts || undefined,
        harmless,
      });
      // Another writer has started or closed the call, so this one must not run it.
      if (!isOurs || progress.result || conversation.stop || root.conversation.stop) return { kind: 'stopped' };
      if (root.thread) await root.confirm();
    } catch (error) {
      return { kind: 'stopped', error };
    }
    return finalise(await execute(prepared));
  };
}

function requestOf(
  run: Run,
  place: CallPlace,
  { call, decision, shown, defaults, started }: CallProgress,
): CallRequest {
  const { environment, journal, conversation, tools, canWait } = run;
  // A call that has started was approved, if it needed to be.
  const approval: Approval | undefined =
    decision || started ? { decision: decision ?? { approve: true }, shown, defaults } : undefined;
  const edit = editOf(decision);
  return {
    call: edit ? withArguments(call, edit) : call,
    approval: edit ? { decision: decision! } : approval,
    tools,
    environment,
    canWait,
    idempotencyKey: () => [environment.config.runId, ...journal.path, place.step, place.index].join('-'),
    unknownCalls: conversation.turn!.unknownCalls,
    origin: { run, place },
  };
}

/** So that recovery runs what was approved, and not what the model asked for. */
async function recordDecision({ journal }: Run, place: CallPlace, { decision, shown }: Approval): Promise<void> {
  await journal.append(
    { type: 'wait', ...place, kind: 'approval', args: shown },
    { type: 'answer', ...place, kind: 'approval', answer: JSON.parse(JSON.stringify(decision)) },
  );
}

/** Throws in place of a result that would close a call which `resume` can still finish. */
async function keepOpenIfResumable(run: Run, place: CallPlace, outcome: Answered | Failed): Promise<void> {
  const { conversation, journal } = run;
  const { thread, abandoned, conversation: whole } = journal.root;
  const progress = conversation.progressOf(place);
  const hasFailed = outcome.kind === 'failed' && outcome.message.status === 'error';
  // `resume` enters the call again, and goes on where the calls inside it stopped.
  if (progress?.inner && abandoned) throw abandoned.error;
  if (progress?.inner && thread && hasFailed) throw outcome.error;
  // A context or credentials that are lacking must not use up a person's approval.
  if (hasFailed && outcome.error instanceof UsageError && progress?.decision?.approve && whole.openRound?.hasPaused) {
    if (progress.started && outcome.error instanceof CredentialsError)
      await journal.append({ type: 'unstart', ...place });
    if (!progress.started) throw outcome.error;
  }
}

function resultEntry({ conversation }: Run, place: CallPlace, outcome: Answered | Failed, kept: Storable): Entry {
  const { message, update, problem } = kept;
  const entry: EntryOf<'result'> = { type: 'result', step: place.step, index: place.index, message };
  if (update && Object.keys(update).length > 0) entry.update = update;
  if (outcome.note) entry.note = outcome.note;
  if (outcome.direct) entry.direct = true;
  if (outcome.kind === 'failed' || problem) entry.failed = true;
  if (conversation.openRound?.script) {
    entry.gives = outcome.isEmpty ? 'nothing' : outcome.data === undefined ? undefined : 'json';
  }
  return entry;
}

/** A call that the provider runs needs only a decision. Its result is never shown: it stands for that decision. */
async function answerProvider(run: Run, place: CallPlace, active: ActiveCall): Promise<Outcome> {
  const { call, approval, canWait, environment } = active.request;
  if (!approval && canWait && !environment.approve) return { kind: 'waiting', for: 'approval', args: call.args };
  const decision = approval?.decision ?? (await decideNow(active, call.args));
  if (!approval) await recordDecision(run, place, { decision, shown: call.args });
  if (!decision.approve) return denied(call, decision);
  if (decision.args) return denied(call, { reason: 'its arguments cannot be edited.' });
  return { kind: 'answered', message: success(call, FEEDBACK.acknowledged) };
}
