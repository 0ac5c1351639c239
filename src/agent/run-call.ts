import { StateConflictError, ToolwrightError, UsageError } from '../errors';
import { untilAborted } from '../async/abort';
import { toDecision } from '../messages/approval';
import type { Decision, PendingCall } from '../messages/approval';
import type { CallOutcome } from '../tools/call-site';
import { errorResult, FEEDBACK, unknownResult } from '../tools/feedback';
import { executeCall } from '../tools/pipeline';
import type { CallPlace, EntryOf } from './records';
import { isPending } from './round';
import type { CallProgress } from './round';
import type { Run } from './run';
import { storable } from './storable';
import type { Storable } from './storable';

/** Another writer has started or closed the call, so this one must not run it. */
class Overtaken extends Error {}

/**
 * The second of the two steps. It takes one call as far as it can go, and records how far that was.
 * It rejects with an error that no policy handled, after it has recorded the call's result.
 */
export async function runCall(run: Run, place: CallPlace): Promise<void> {
  const { conversation, journal, environment } = run;
  const progress = conversation.progressOf(place);
  if (progress?.result?.failed) throw new ToolwrightError(`${progress.call.name} failed in an earlier attempt.`);
  if (!progress || progress.result || isPending(progress) || conversation.stop) return;

  let outcome: CallOutcome;
  try {
    outcome = await (progress.hosted ? answerProvider(run, progress) : execute(run, place, progress));
  } catch (error) {
    if (error instanceof Overtaken) return;
    throw error;
  }
  if (outcome.pending) return void (await journal.append({ type: 'approval', ...place, args: outcome.pending.args }));

  // A context that lacks a value must not use up a person's approval. The caller can resume with a better one.
  const isApproved = progress.decision?.approve && conversation.round?.hasPaused;
  if (isApproved && !progress.started && outcome.failure?.error instanceof UsageError) throw outcome.failure.error;

  const { message, update, direct, failure, unstorable } = journal.thread ? storable(outcome) : (outcome as Storable);
  const entry: EntryOf<'result'> = { type: 'result', step: place.step, index: place.index, message };
  if (update && Object.keys(update).length > 0) entry.update = update;
  if (direct) entry.direct = true;
  if (failure || unstorable) entry.failed = true;
  const recording = journal.append(entry);
  const isRecorded = recording === true || (await recording);
  if (isRecorded && !progress.hosted) environment.emit({ type: 'tool_result', message: progress.result!.message });
  if (failure) throw failure.error;
  if (unstorable) throw new StateConflictError(unstorable, conversation.transcript());
}

function execute(run: Run, place: CallPlace, progress: CallProgress): Promise<CallOutcome> | CallOutcome {
  const { agent, conversation, journal, environment } = run;
  const { call, started } = progress;
  const { step, index } = place;
  const tools = agent.catalogue.lookup(run, place);
  if (started && !tools.find(call.name)?.options.idempotent)
    return { message: unknownResult(call, FEEDBACK.interrupted) };

  let isOurs = started;
  const recordStart = async (): Promise<void> => {
    isOurs ||= await journal.append({ type: 'start', step, index });
    if (!isOurs || progress.result || conversation.stop) throw new Overtaken();
    await journal.confirm();
  };
  return executeCall({
    call,
    tools,
    environment,
    idempotencyKey: `${environment.config.runId}-${step}-${index}`,
    unknownCalls: conversation.turn!.unknownCalls,
    // A call that has started was approved, if it needed to be.
    decision: progress.decision ?? (started ? { approve: true } : undefined),
    approvedArgs: progress.proposed,
    onDecision: environment.approve && ((pending, decision) => recordDecision(run, place, { ...pending, decision })),
    canPause: journal.thread !== undefined,
    beforeMethod: journal.thread
      ? recordStart
      : () => void (progress.started || journal.append({ type: 'start', step, index })),
  });
}

/** So that recovery runs what was approved, and not what the model asked for. */
async function recordDecision(
  { journal }: Run,
  place: CallPlace,
  { args, decision }: PendingCall & { decision: Decision },
): Promise<void> {
  const stored: Decision = JSON.parse(JSON.stringify(decision));
  await journal.append({ type: 'approval', ...place, args }, { type: 'decision', ...place, decision: stored });
}

/** A call that the provider runs needs only a decision. Its result is never shown: it stands for that decision. */
async function answerProvider({ environment, journal }: Run, { call, decision }: CallProgress): Promise<CallOutcome> {
  const { approve, signal } = environment;
  const pending = { id: call.id, name: call.name, args: call.args };
  if (!decision && !approve) {
    return { message: errorResult(call, FEEDBACK.cannotPause), pending: journal.thread && pending };
  }
  const answer = decision ?? toDecision(await untilAborted(Promise.resolve(approve!(pending)), signal));
  if (!answer.approve) return { message: errorResult(call, FEEDBACK.denied(answer.reason)) };
  if (answer.args) return { message: errorResult(call, FEEDBACK.denied('its arguments cannot be edited.')) };
  return { message: { ...errorResult(call, FEEDBACK.acknowledged), status: 'success' } };
}
