import { editOf } from '../../messages/approval';
import type { ContentPart } from '../../messages/message';
import type { Conversation } from '../log/conversation';
import type { Withheld } from '../log/records';
import { hasMedia, keptRequest } from './model-window';
import type { View } from './model-window';

const MAX_ATTEMPTS = 3;

/**
 * What to withhold, in turn, after a provider has refused some content without saying which: media before text, and the
 * newest first. The last attempt leaves only what the current turn cannot do without: its message and its calls.
 */
export function withholdingAttempts(conversation: Conversation, view: View): Withheld[] {
  const { compaction, withheld } = view;
  const { messages } = conversation.transcript;
  const { messageAt } = conversation.turn!;
  const { shown, media, lastReply } = candidates(conversation, view);
  const text = shown.filter((index) => {
    const { role } = messages[index];
    return role !== 'system' && index !== messageAt && (role !== 'assistant' || index < messageAt);
  });
  const newest = (indexes: number[]): number[] => indexes.filter((index) => index >= lastReply);
  const unanswered = newest(text).filter((index) => index > lastReply || messages[index + 1]?.role === 'tool');

  const steps: { media: number[]; text: number[]; notes?: boolean }[] = [
    { media: newest(media), text: [] },
    { media, text: [] },
    { media, text: unanswered.length > 0 ? unanswered : newest(text) },
    { media, text, notes: compaction.droppedBefore > 0 || hasNotes(conversation) },
  ];
  const sizes = steps.map((step) => step.media.length + step.text.length + (step.notes ? 1 : 0));
  const attempts = steps.filter((_, index) => sizes[index] > (sizes[index - 1] ?? 0));
  if (attempts.length > MAX_ATTEMPTS) attempts.splice(1, 1);
  return attempts.map((attempt) => ({
    media: [...withheld.media, ...attempt.media],
    text: [...withheld.text, ...attempt.text],
    // The note of a rewind may stand after the last message.
    notesBefore: attempt.notes ? messages.length + 1 : withheld.notesBefore,
  }));
}

/** For a request of too many bytes: without the older media that it holds inline, or else without the newest. */
export function withFewerBytes(conversation: Conversation, view: View): Withheld | undefined {
  const { media, lastReply } = candidates(conversation, view);
  const isInline = (part: ContentPart): boolean => part.type !== 'text' && part.url.startsWith('data:');
  const inline = media.filter((index) =>
    (conversation.transcript.messages[index].content as ContentPart[]).some(isInline),
  );
  if (inline.length === 0) return undefined;
  const older = inline.filter((index) => index < lastReply);
  return { ...view.withheld, media: [...view.withheld.media, ...(older.length > 0 ? older : inline)] };
}

/** The places of the messages in view, of those with media, and of the latest reply. The provider took all before that. */
function candidates(
  { transcript: { messages }, rounds }: Conversation,
  { compaction, withheld }: View,
): { shown: number[]; media: number[]; lastReply: number } {
  const request = keptRequest(messages, compaction);
  const shown = [...messages.keys()].filter(
    (index) => (index >= compaction.droppedBefore || index === request) && !withheld.text.includes(index),
  );
  const media = shown.filter((index) => hasMedia(messages[index]) && !withheld.media.includes(index));
  const refusals = new Set(rounds.filter(({ finish }) => finish === 'refusal').map(({ at }) => at));
  const lastReply = messages.findLastIndex(({ role }, index) => role === 'assistant' && !refusals.has(index));
  return { shown, media, lastReply };
}

/** Whether a note of ours quotes the arguments of a call. */
function hasNotes({ sight, rounds }: Conversation): boolean {
  if (sight.rewinds.length > 0) return true;
  return rounds.some(({ calls }) => calls.some((progress) => progress.inner || editOf(progress.decision)));
}
