import { editOf } from '../../messages/approval';
import type { ContentPart } from '../../messages/message';
import type { Conversation } from '../log/conversation';
import type { Withheld } from '../log/records';
import { isEmptyReply } from '../log/transcript';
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
    { media, text: unanswered },
    { media, text: newest(text) },
    { media, text, notes: compaction.droppedBefore > 0 || hasNotes(conversation) },
  ];
  const sizes = steps.map((step) => step.media.length + step.text.length + (step.notes ? 1 : 0));
  let attempts = steps.filter((_, index) => sizes[index] > (sizes[index - 1] ?? 0));
  if (attempts.length > MAX_ATTEMPTS && attempts.includes(steps[2]))
    attempts = attempts.filter((step) => step !== steps[3]);
  if (attempts.length > MAX_ATTEMPTS) attempts.splice(1, 1);
  return attempts.map((attempt) => ({
    media: [...withheld.media, ...attempt.media],
    text: [...withheld.text, ...attempt.text],
    // The note of a rewind may stand after the last message.
    notesBefore: attempt.notes ? messages.length + 1 : withheld.notesBefore,
  }));
}

/** The same for a request of too many bytes: the older of the media that it holds inline, the newest, and all. */
export function lighteningAttempts(conversation: Conversation, view: View): Withheld[] {
  const { media, lastReply } = candidates(conversation, view);
  const { messages } = conversation.transcript;
  const isInline = (part: ContentPart): boolean => part.type !== 'text' && part.url.startsWith('data:');
  const inline = media.filter((index) => (messages[index].content as ContentPart[]).some(isInline));
  const parts = [inline.filter((index) => index < lastReply), inline.filter((index) => index > lastReply)];
  const steps = parts.every((part) => part.length > 0) ? [...parts, inline] : parts.filter((part) => part.length > 0);
  return steps.map((step) => ({ ...view.withheld, media: [...view.withheld.media, ...step] }));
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
  const lastReply = messages.findLastIndex(
    (message, index) => message.role === 'assistant' && !refusals.has(index) && !isEmptyReply(message),
  );
  return { shown, media, lastReply };
}

/** Whether a note of ours quotes the arguments of a call. */
function hasNotes({ sight, rounds }: Conversation): boolean {
  if (sight.rewinds.length > 0) return true;
  return rounds.some(({ calls }) => calls.some((progress) => progress.inner || editOf(progress.decision)));
}
