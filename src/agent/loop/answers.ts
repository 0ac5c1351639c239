import { NotPendingError, UsageError } from '../../errors';
import { excerpt } from '../../json/excerpt';
import type { Decision, ExternalResult, WaitKind } from '../../messages/approval';
import { describeProblems } from '../../schema';
import { validArguments } from '../../tools/call/checks';
import { INNER_TOOLS } from '../../tools/scan/scanned-tool';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { Entry } from '../log/records';
import type { FoundCall } from '../log/round';
import type { Opening } from './opening';
import type { Run } from './run';

/** The records of the decisions and results for calls that wait. It throws if one of them cannot be taken. */
export async function answerEntries(run: Run, { decisions = {}, results = {} }: Opening): Promise<Entry[]> {
  const open = [...(run.conversation.openRound?.find({ open: true }) ?? [])];
  const entries: Entry[] = [];

  /** The same answer may be sent again, after a resume that failed before it got to the call. */
  async function take(id: string, kind: WaitKind, check: (found: FoundCall) => Promise<object>): Promise<void> {
    const found = open.find((call) => call.id === id);
    const { waiting, started, decision, externalResult } = found?.progress ?? {};
    const earlier = kind === 'external' ? externalResult : !started && !waiting && decision;
    if (!found || (waiting?.kind !== kind && !earlier)) throw notPending(id, run);
    const answer = await check(found);
    const { path, step, index } = found;
    if (!earlier)
      entries.push({ type: 'answer', step, index, kind, answer, within: path[0] ? path : undefined } as Entry);
    else if (JSON.stringify(earlier) !== JSON.stringify(answer)) throw notPending(id, run);
  }

  for (const [id, given] of Object.entries(decisions))
    await take(id, 'approval', (found) => checkedDecision(run, found, given));
  for (const [id, given] of Object.entries(results))
    await take(id, 'external', (found) => checkedResult(run, found, given));
  return entries;
}

export function notPending(id: string, { conversation }: Run): UsageError {
  const pending = conversation.openRound?.pending().map((call) => `${quoted(call.id)} (${call.kind})`) ?? [];
  const others = pending.length > 0 ? `Pending: ${pending.join(', ')}.` : 'No call is pending.';
  return new NotPendingError(`The call ${quoted(id)} is not pending, so no answer was taken. ${others}`);
}

async function checkedDecision(run: Run, found: FoundCall, decision: Decision): Promise<Decision> {
  const { approve, by, reason, args } = Object(decision) as Record<string, unknown>;
  if (typeof approve !== 'boolean' || [by, reason].some((text) => text != null && typeof text !== 'string')) {
    const shape = '{ approve: true, args?, by? } or { approve: false, reason?, by? }';
    throw new UsageError(`The decision on ${quoted(found.id)} must be ${shape}.`);
  }
  const signed = by == null ? {} : { by: by as string };
  if (!approve) return { approve, ...(reason == null ? {} : { reason: reason as string }), ...signed };
  if (args == null) return { approve, ...signed };

  const { call, hosted } = found.progress;
  const tool = hosted ? undefined : toolOf(run, found);
  if (!tool)
    throw new UsageError(`${call.name} does not run here, so its arguments cannot be edited. Approve or deny it.`);
  const edited = (await validArguments(tool, args, run.environment.context)).withDefaults();
  return { approve, args: JSON.parse(JSON.stringify(edited)), ...signed };
}

async function checkedResult(run: Run, found: FoundCall, result: ExternalResult): Promise<ExternalResult> {
  const returns = toolOf(run, found)?.returns;
  if ('error' in result || !returns) return result;
  const checked = await returns.check(result.value);
  if (checked.ok) return { value: checked.repaired };
  throw new UsageError(
    `The result for ${quoted(found.id)} does not fit the \`returns\` of ${found.progress.call.name}, so the call still waits:\n` +
      describeProblems(checked.problems),
  );
}

/** A sub-agent has tools of its own, and a script those of the agent that it runs in. */
export function toolOf(
  { tools }: { tools: Pick<Run['tools'], 'find'> },
  { outerNames, progress }: FoundCall,
): ScannedTool | undefined {
  const own = outerNames.reduce((lookup, name) => lookup.find(name)?.options[INNER_TOOLS] ?? lookup, tools);
  return own.find(progress.call.name);
}

export function quoted(id: string | undefined): string {
  return JSON.stringify(excerpt(String(id), 80));
}
