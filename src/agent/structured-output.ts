import { OutputError } from '../errors';
import type { Problem } from '../errors';
import { readJson } from '../json/read-json';
import { describeProblems } from '../schema';
import type { InputSchema } from '../schema';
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

export async function askForCorrection(
  { conversation, journal, environment }: Run,
  problems: Problem[],
): Promise<void> {
  const lines = describeProblems(problems);
  if (conversation.turn!.corrections >= MAX_CORRECTIONS) {
    const message = `The model's answer does not fit outputSchema after ${MAX_CORRECTIONS} corrections:\n${lines}`;
    throw new OutputError(message, conversation.transcript());
  }
  const text = `Your answer does not fit the required JSON Schema:\n${lines}\nAnswer again, with only the JSON.`;
  await journal.append({ type: 'correction', step: conversation.round!.step, text });
  environment.emit({ type: 'reset' });
}

/** Models put JSON after their thoughts, or in a code fence. With two fences, it is not clear which is meant. */
function unwrapped(answer: string): string {
  let text = answer.trim();
  if (text.startsWith('<think>')) text = text.slice(text.indexOf('</think>') + '</think>'.length).trim();
  if (text.startsWith('{')) return text;
  const [opening, closing] = [text.indexOf('```'), text.lastIndexOf('```')];
  return opening < closing ? text.slice(opening + 3, closing).replace(/^json/i, '') : text;
}
