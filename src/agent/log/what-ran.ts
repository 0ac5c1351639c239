import { editOf } from '../../messages/approval';
import type { ToolMessage } from '../../messages/message';
import { FEEDBACK, MAY_HAVE_RUN } from '../../tools/call/feedback';
import { effectOf, innerEffectsNote } from './effects';
import type { Effect } from './effects';
import { innerEffects } from './round';
import type { Round } from './round';
import type { Transcript } from './transcript';

interface Log {
  transcript: Transcript;
  rounds: readonly Round[];
}

/** The effects of the calls in the messages from `from` up to `to`, and of the calls inside those. */
export function effectsBetween({ transcript: { messages }, rounds }: Log, from: number, to: number): Effect[] {
  const logged = new Map(
    rounds.slice(rounds.findLastIndex(({ at }) => at < from) + 1).map((round) => [round.at, round]),
  );
  return messages.slice(from, to).flatMap((message, offset) => {
    const at = from + offset;
    if (message.role !== 'assistant') return [];
    // Of a history that the application brought, only the messages are known.
    const given = message.toolCalls?.map((call, index) => effectOf(call, messages[at + 1 + index] as ToolMessage));
    return logged.get(at)?.effects() ?? given?.filter(({ status }) => status !== 'failed') ?? [];
  });
}

/** What must be said below the result at this place, however little of it is shown. */
export function notesBelow(
  { transcript: { messages }, rounds }: Log,
  index: number,
  detail: number,
): (string | undefined)[] {
  const { toolCallId, outcome } = messages[index] as ToolMessage;
  const progress = rounds.findLast(({ at }) => at < index)?.calls.find(({ call }) => call.id === toolCallId);
  const edit = editOf(progress?.decision);
  return [
    outcome && MAY_HAVE_RUN,
    edit && FEEDBACK.edited(edit, detail),
    progress && innerEffectsNote(innerEffects(progress), detail),
  ];
}
