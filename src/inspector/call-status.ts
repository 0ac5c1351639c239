import { textOf } from '../index';
import type { Decision, ToolCall, ToolMessage } from '../index';
import { FEEDBACK, interrupted } from '../tools/call/feedback';
import type { CallStatus, CallView } from './protocol';
import { shown } from './show';

/** A stored result says why it is an error only in its text. These are how toolwright's own texts begin. */
const OPENINGS: [string, CallStatus][] = [
  ['The call was denied', 'denied'],
  [FEEDBACK.unauthorized, 'unauthorized'],
  [FEEDBACK.failed, 'threw'],
  [FEEDBACK.abandoned, 'cancelled'],
  [FEEDBACK.unanswered, 'notRun'],
  ['The call was not run', 'notRun'],
  ['The call timed out', 'timedOut'],
  [textOf(interrupted({ id: '', name: '', args: {} }).content), 'interrupted'],
  ['Invalid arguments, so', 'invalid'],
  ['Unknown tool', 'invalid'],
];

/** What became of a call that has its result. */
export function statusOf(
  { status, content, outcome }: ToolMessage,
  { problem }: Pick<ToolCall, 'problem'>,
): CallStatus {
  if (status === 'success') return 'success';
  if (problem !== undefined) return 'invalid';
  const text = textOf(content);
  return OPENINGS.find(([opening]) => text.startsWith(opening))?.[1] ?? (outcome ? 'unknown' : 'error');
}

/** Arguments that could not be read are stored as `{}`, and their problem quotes what was sent. */
export function argumentsOf({ args, problem }: ToolCall): string {
  return problem === undefined ? shown(args) : problem.replace(/^The arguments could not be .*? Received: /, '');
}

export function decisionViewOf(decision: Decision | undefined): CallView['decision'] {
  return decision && { approve: decision.approve, by: decision.by };
}

export function cutMarks({ name, content }: ToolMessage, maxResultChars: number): string[] {
  return name !== 'read_result' && textOf(content).length > maxResultChars ? ['cut for the model'] : [];
}
