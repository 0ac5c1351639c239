import { OutputError } from '../../errors';
import type { Problem } from '../../errors';
import { readJson } from '../../json/read-json';
import { describeProblems } from '../../schema';
import type { InputSchema } from '../../schema';
import type { Conversation } from '../log/conversation';
import type { Run } from './run';

const MAX_CORRECTIONS = 2;

/** Reads an answer as JSON that fits the schema, with the repairs that arguments get. */
export async function readStructured(
  answer: string,
  schema: InputSchema,
): Promise<{ value: unknown } | { problems: Problem[] }> {
  const reading = readJson(unwrapped(answer));
  if ('problem' in reading) return { problems: [{ path: '', message: `The answer ${reading.problem}` }] };
  const checked = await schema.check(reading.value, { respelled: reading.respelled });
  return checked.ok ? { value: checked.value } : { problems: checked.problems };
}

export async function askForCorrection({ conversation, journal }: Run, problems: Problem[]): Promise<void> {
  const { corrections, round } = conversation.turn!;
  if (corrections >= MAX_CORRECTIONS || !round) throw outputError(conversation, problems);
  const text = `Your answer does not fit the required JSON Schema:\n${describeProblems(problems)}\nAnswer again, with only the JSON.`;
  await journal.append({ type: 'correction', step: round.step, at: Date.now(), text });
}

export function outputError(conversation: Conversation, problems: Problem[]): OutputError {
  const { corrections, usage } = conversation.turn!;
  const message = `The model's answer does not fit outputSchema after ${corrections} corrections:\n${describeProblems(problems)}`;
  return new OutputError(message, conversation.messages(), { usage });
}

/** Models put JSON in a code fence. With two fences, it is not clear which is meant. */
function unwrapped(answer: string): string {
  const text = answer.trim();
  if (text.startsWith('{')) return text;
  const [opening, closing] = [text.indexOf('```'), text.lastIndexOf('```')];
  return opening < closing ? text.slice(opening + 3, closing).replace(/^json/i, '') : text;
}
