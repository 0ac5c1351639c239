import { withNote } from '../messages/content';
import { jsonProblem } from '../json/plain-json';
import { rejectionNote } from '../runtime/state';
import type { CallOutcome } from '../tools/call-site';
import { toJsonValue } from '../tools/results/to-json-value';

export interface Storable extends CallOutcome {
  /** Tells the developer what was left out. */
  unstorable?: string;
}

/** An outcome as a thread can hold it. The result is kept even when its update or its artifact cannot be. */
export function storable(outcome: CallOutcome): Storable {
  const message = { ...outcome.message };
  const update = { ...outcome.update };
  const problems: string[] = [];
  for (const [key, value] of Object.entries(update)) {
    const problem = jsonProblem(value, `state.${key}`);
    if (!problem) continue;
    problems.push(`Stored state must be JSON, but ${problem}. The update was not applied.`);
    delete update[key];
    message.content = withNote(message.content, rejectionNote({ key }));
  }
  try {
    if (message.artifact !== undefined) message.artifact = toJsonValue(message.artifact);
  } catch (error) {
    problems.push(`The artifact of ${message.name} cannot be stored as JSON: ${(error as Error).message}`);
    delete message.artifact;
  }
  return { ...outcome, message, update, unstorable: problems.join(' ') || undefined };
}
