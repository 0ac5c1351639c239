import { ToolInputError } from '../../errors';
import type { Problem } from '../../errors';
import { excerpt } from '../../json/excerpt';
import { withNote } from '../../messages/content';
import type { ToolCall, ToolMessage } from '../../messages/message';
import { describeProblems } from '../../schema';

export const MAY_HAVE_RUN = 'Its outcome is unknown: it may or may not have taken effect.';

/** The fixed texts that the model gets in place of a tool's own result. */
export const FEEDBACK = {
  acknowledged: 'Done.',
  failed: 'The tool failed with an internal error.',
  unauthorized: 'The call was not run: it is not authorized for this user.',
  cannotPause: 'The call was not run: it needs approval, and nobody can be asked here.',
  cannotHandOver: 'The call was not run: somebody else must answer it, and nobody can be asked here.',
  waiting: 'The call has no result yet: it waits for approval or for an answer.',
  unanswered: 'The call got no answer: the user sent a new message instead.',
  abandoned: 'The call was stopped while calls inside it waited for approval or for an answer. Those were not run.',
  unwritable: 'The call ran, but its result cannot be shown. Do not repeat it.',
  repeatsUnknown:
    'The call was not run: the outcome of an identical, earlier call is unknown, and it must not happen twice. ' +
    'Check its effect with another tool, or ask the user.',
  newDefaults: 'The call was not run: the tool has changed its defaults since the call was shown. Call it again.',
  withheld: 'The call ran, but its result is not available.',
  notRun: 'The call was not run: the run stopped first.',
  superseded: 'The call was denied and not run: the user sent a new message instead of approving it.',
  unsure: (reason: string): string => `${reason} ${MAY_HAVE_RUN}`,
  timedOut: (limitMs: number): string => `The call timed out after ${limitMs} ms. ${MAY_HAVE_RUN}`,
  timedOutWaiting: (limitMs: number): string => `The call was not run: it timed out after waiting for ${limitMs} ms.`,
  edited: (args: object, length = 4000): string =>
    'A person edited the arguments before approving the call. Do not retry the original ones. ' +
    `The arguments used: ${excerpt(JSON.stringify(args), length)}`,
  droppedNulls: (paths: readonly string[]): string =>
    `Note: null cannot be set for ${excerpt(paths.join(', '), 150)}, so it counted as left out.`,
  denied: (reason?: string): string => `The call was denied and not run.${reason ? ` Reason: ${reason}` : ''}`,
};

export function errorResult(call: ToolCall, content: string): ToolMessage {
  return { role: 'tool', toolCallId: call.id, name: call.name, content, status: 'error' };
}

export function unknownResult(call: ToolCall, content: string): ToolMessage {
  return { ...errorResult(call, content), outcome: 'unknown' };
}

export function interrupted(call: ToolCall): ToolMessage {
  return unknownResult(call, FEEDBACK.unsure('The call was interrupted.'));
}

/** Adds what we have to tell the model below a result. */
export function withNotes(message: ToolMessage, notes: readonly (string | undefined)[]): ToolMessage {
  const text = notes.filter(Boolean).join('\n\n');
  return text ? { ...message, content: withNote(message.content, text) } : message;
}

/** The call may have had its effect though the model cannot tell, so an identical one is refused. */
export function mustNotRepeat({ outcome, content }: ToolMessage): boolean {
  return outcome !== undefined || (typeof content === 'string' && content.startsWith(FEEDBACK.unwritable));
}

export function unknownTool(name: string, offered: string[]): ToolInputError {
  const choices =
    offered.length > 0 ? `Available tools: ${excerpt(offered.join(', '), 3000)}` : 'No tool is available.';
  return new ToolInputError(`Unknown tool ${JSON.stringify(excerpt(name, 80))}. ${choices}`, name);
}

export function unreadableCall(name: string, problem: string): ToolInputError {
  return new ToolInputError(`${name} was not run. ${problem}`, name, [{ path: '', message: problem }]);
}

export function invalidArguments(name: string, problems: Problem[]): ToolInputError {
  const heading = `Invalid arguments, so ${name} was not run. Correct them and call it again:`;
  return new ToolInputError(`${heading}\n${describeProblems(problems)}`, name, problems);
}
