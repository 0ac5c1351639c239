import { ToolException, ToolInputError } from '../index';
import type { Decision, Problem } from '../index';
import { toToolCall } from '../messages/tool-call';
import { describeProblems } from '../schema';
import { validArguments } from '../tools/call/checks';
import type { ScannedTool } from '../tools/scan/scanned-tool';
import type { Fields, Verdict } from './protocol';
import { Refusal } from './refusal';
import { changesBetween } from './show';

const by = 'inspector';

export const notWaiting = (): Refusal => new Refusal(409, 'That call no longer waits for this answer.');

/** Refuses an edit whose arguments are invalid, so that its call goes on waiting. */
export async function decisionOf(verdict: Verdict, tool: ScannedTool | undefined, context: Fields): Promise<Decision> {
  if (verdict.kind === 'deny') return { approve: false, reason: verdict.reason.trim() || undefined, by };
  if (verdict.kind !== 'approve') throw notWaiting();
  if (verdict.args === undefined) return { approve: true, by };
  if (!tool) throw new Refusal(409, 'That call does not run here, so its arguments cannot be edited.');
  await refuseLosses(tool, verdict.args, context).catch((error: unknown) => {
    throw error instanceof ToolInputError ? refusalOf(error.problems) : error;
  });
  return { approve: true, args: objectOf(verdict.args), by };
}

/** Refuses a result that does not fit the tool's `returns`. */
export async function resultOf(verdict: Verdict, tool: ScannedTool | undefined): Promise<unknown> {
  if (verdict.kind === 'fail') return new ToolException(verdict.reason.trim() || 'The call failed.');
  if (verdict.kind !== 'answer') throw notWaiting();
  const { result } = objectOf(verdict.result);
  const checked = await tool?.returns?.check(result);
  if (checked?.ok !== false) return result;
  const inResult = (path: string): string => `result${/^[^[]/.test(path) ? '.' : ''}${path}`;
  throw refusalOf(checked.problems.map(({ path, message }) => ({ path: inResult(path), message })));
}

/**
 * Repair leaves out a `null` or a blank that a model put in for nothing. A person who sees one in a form means it.
 * @throws ToolInputError if the arguments are invalid.
 */
export async function refuseLosses(tool: ScannedTool, args: string, context: Fields): Promise<void> {
  const { repaired } = await validArguments(tool, args, context);
  const lost = changesBetween(objectOf(args), repaired).filter(({ after }) => after === undefined);
  const message = 'the tool does not take this value, and would count it as left out';
  if (lost.length > 0) throw refusalOf(lost.map(({ path }) => ({ path, message })));
}

function objectOf(text: string): Fields {
  const { args, problem } = toToolCall({ name: '', args: text });
  if (problem !== undefined) throw new Refusal(422, problem);
  return args;
}

function refusalOf(problems: readonly Problem[]): Refusal {
  return new Refusal(422, `Nothing was run.\n${describeProblems(problems)}`, problems);
}
