import { jsonProblem } from '../../json/plain-json';
import { rejectionNote } from '../../runtime/state';
import { withNotes } from '../../tools/call/feedback';
import type { Answered } from '../../tools/call/outcome';
import { toJsonValue } from '../../tools/results/to-json-value';

export type Storable = Pick<Answered, 'message' | 'update'> & { problem?: string };

/** A result as a thread can hold it. It is kept even when its update or its artifact cannot be, which `problem` says. */
export function storable(result: Storable): Storable {
  let message = { ...result.message };
  const update = { ...result.update };
  const problems: string[] = [];
  for (const [key, value] of Object.entries(update)) {
    const problem = jsonProblem(value, `state.${key}`);
    if (!problem) continue;
    problems.push(`Stored state must be JSON, but ${problem}. The update was not applied.`);
    delete update[key];
    message = withNotes(message, [rejectionNote({ key })]);
  }
  // Middleware may have added fields of any kind, and a record that cannot be written would lose the result.
  for (const [field, value] of Object.entries(message)) {
    if (value === undefined || (field !== 'artifact' && !jsonProblem(value, field))) continue;
    try {
      const json = toJsonValue(value);
      const problem = json !== undefined && jsonProblem(json, 'it');
      if (problem) throw new Error(problem);
      Reflect.set(message, field, json);
    } catch (error) {
      problems.push(`The ${field} of ${message.name} cannot be stored as JSON: ${Object(error).message}`);
      Reflect.deleteProperty(message, field);
    }
  }
  return { message, update, problem: problems.join(' ') || undefined };
}
