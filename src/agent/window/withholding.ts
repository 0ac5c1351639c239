import type { Conversation } from '../log/conversation';
import type { Withheld } from '../log/records';
import { hasMedia } from './model-window';
import type { View } from './model-window';

const MAX_ATTEMPTS = 3;

/**
 * What to withhold, in turn, after a provider has refused some content without saying which: media before text, and the
 * newest first. The last attempt leaves only what the current turn cannot do without: its message and its calls.
 */
export function withholdingAttempts({ transcript: { messages }, turn, sight }: Conversation, view: View): Withheld[] {
  const { compaction, withheld } = view;
  const { messageAt } = turn!;
  const shown = [...messages.keys()].filter(
    (index) => (index >= compaction.droppedBefore || index === messageAt) && !withheld.text.includes(index),
  );
  const media = shown.filter((index) => hasMedia(messages[index]) && !withheld.media.includes(index));
  const text = shown.filter((index) => {
    const { role } = messages[index];
    return role !== 'system' && index !== messageAt && (role !== 'assistant' || index < messageAt);
  });
  // The provider took all that stands before its latest reply.
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const newest = (indexes: number[]): number[] => indexes.filter((index) => index >= lastReply);

  const hasNotes = !withheld.notes && (compaction.summary !== undefined || sight.rewinds.length > 0);
  const steps: Withheld[] = [
    { media: newest(media), text: [] },
    { media, text: [] },
    { media, text: newest(text).filter((index) => index > lastReply || messages[index + 1]?.role === 'tool') },
    { media, text, notes: hasNotes || undefined },
  ];
  const sizeOf = (step: Withheld | undefined): number =>
    step ? step.media.length + step.text.length + (step.notes ? 1 : 0) : 0;
  const attempts = steps.filter((step, index) => sizeOf(step) > sizeOf(steps[index - 1]));
  if (attempts.length > MAX_ATTEMPTS) attempts.splice(1, 1);
  return attempts.map((attempt) => ({
    media: [...withheld.media, ...attempt.media],
    text: [...withheld.text, ...attempt.text],
    notes: attempt.notes ?? withheld.notes,
  }));
}
