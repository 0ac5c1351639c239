import { NotPendingError, UsageError } from '../errors';
import { excerpt } from '../json/excerpt';
import { jsonProblem } from '../json/plain-json';
import type { Message } from '../messages/message';
import type { Decision } from '../messages/approval';
import { writesOf } from '../runtime/state';
import { FEEDBACK } from '../tools/feedback';
import { repairedArguments } from '../tools/tool-registry';
import { closeOpenRound } from './halt';
import type { Entry } from './records';
import type { CallProgress } from './round';
import type { Run } from './run';

export interface NewTurn {
  runId: string;
  messages: Message[];
  messageId?: string;
  state?: object;
}

/** Closes what the last run left open, and appends the input. Gives `false` if the thread has seen its `messageId`. */
export async function beginTurn(run: Run, { state, ...input }: NewTurn): Promise<boolean> {
  const entries: Entry[] = [
    ...stateEntries(run, { ...openingState(run), ...Object.fromEntries(writesOf(state ?? {})) }),
    { type: 'input', ...input },
  ];
  while (run.conversation.openRound) await closeOpenRound(run, { ifPending: FEEDBACK.superseded });
  return run.journal.append(...entries);
}

/** Records the decisions, and lifts the stop of a run that has more to do. If one decision is wrong, nothing changes. */
export async function beginResume(
  run: Run,
  { decisions = {}, state }: { decisions?: Record<string, Decision>; state?: object },
): Promise<void> {
  const { conversation, journal, environment } = run;
  if (!conversation.turn) {
    const where =
      environment.scope.length > 0 ? " in this scope. Pass the requester's context" : '. Start it with invoke';
    throw new UsageError(`There is no thread ${quoted(environment.config.threadId)} to resume${where}.`);
  }
  const entries = stateEntries(run, state);
  const round = conversation.openRound;
  for (const [id, decision] of Object.entries(decisions)) {
    const index =
      round?.calls.findIndex(
        ({ call, proposed, started, result }) => call.id === id && proposed && !started && !result,
      ) ?? -1;
    if (!round || index < 0) throw notPending(id, run);
    const { decision: earlier } = round.calls[index];
    const taken = await checked(decision, round.calls[index], run);
    // The same decision may be sent again, after a resume that failed before it got to the call.
    if (!earlier) entries.push({ type: 'decision', step: round.step, index, decision: taken });
    else if (JSON.stringify(earlier) !== JSON.stringify(taken)) throw notPending(id, run);
  }

  const { stop } = conversation;
  const isDecided = entries.some((entry) => entry.type === 'decision');
  const hasWork = isDecided || !!round?.runnable().length;
  if (stop === 'failed' || stop === 'cancelled' || (stop && hasWork)) entries.push({ type: 'resume' });
  if (entries.length > 0 && !(await journal.append(...entries)) && isDecided)
    throw notPending(Object.keys(decisions)[0], run);
}

/** A new thread stores its defaults, since one such as a fresh id would come out differently when it is opened again. */
function openingState({ conversation, journal }: Run): object | undefined {
  if (!journal.thread || conversation.length > 0) return undefined;
  return Object.fromEntries(Object.entries(conversation.state).filter(([key, value]) => !jsonProblem(value, key)));
}

function stateEntries({ journal }: Run, state: object | undefined): Entry[] {
  const writes = state ? writesOf(state) : [];
  if (writes.length === 0) return [];
  const values = Object.fromEntries(writes);
  const problem = journal.thread && jsonProblem(values, 'state');
  if (problem) throw new UsageError(`Stored state must be JSON, but ${problem}.`);
  return [{ type: 'state', values }];
}

async function checked(decision: Decision, { call, hosted }: CallProgress, run: Run): Promise<Decision> {
  const { approve, by, reason, args } = Object(decision) as Record<string, unknown>;
  if (typeof approve !== 'boolean' || [by, reason].some((text) => text != null && typeof text !== 'string')) {
    const shape = '{ approve: true, args?, by? } or { approve: false, reason?, by? }';
    throw new UsageError(`The decision on ${quoted(call.id)} must be ${shape}.`);
  }
  const signed = by == null ? {} : { by: by as string };
  if (!approve) return { approve, ...(reason == null ? {} : { reason: reason as string }), ...signed };
  if (args == null) return { approve, ...signed };

  const tool = hosted ? undefined : run.agent.registry.lookup.find(call.name);
  if (!tool)
    throw new UsageError(`${call.name} does not run here, so its arguments cannot be edited. Approve or deny it.`);
  const edited = await repairedArguments(tool, args, run.environment.context);
  return { approve, args: JSON.parse(JSON.stringify(edited)), ...signed };
}

function notPending(id: string, { conversation }: Run): UsageError {
  const pending = conversation.openRound?.pending().map((call) => quoted(call.id)) ?? [];
  const others = pending.length > 0 ? `Pending: ${pending.join(', ')}.` : 'No call is pending.';
  return new NotPendingError(`The call ${quoted(id)} is not pending, so no decision was taken. ${others}`);
}

function quoted(id: string | undefined): string {
  return JSON.stringify(excerpt(id ?? '', 80));
}
