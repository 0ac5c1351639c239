import type { Conversation } from '../agent/log/conversation';
import type { CallProgress, FoundCall } from '../agent/log/round';
import type { Sight } from '../agent/log/sight';
import { textOf } from '../index';
import type { Message } from '../index';
import { editOf } from '../messages/approval';
import { argumentsOf, cutMarks, decisionViewOf, statusOf } from './call-status';
import type { CallStatus, CallView, ThreadItem, ThreadState, ThreadView } from './protocol';
import { changesBetween, shown } from './show';

const FINISHES: Record<string, string[] | undefined> = { length: ['cut by the length limit'], refusal: ['refusal'] };

/** A thread's last messages, with each result at its call, and with what the log knows beyond the messages. */
export function itemsOf(
  conversation: Conversation,
  { status, limit, maxResultChars }: { status: ThreadState; limit: number; maxResultChars: number },
): Pick<ThreadView, 'items' | 'earlier'> {
  const { sight } = conversation;
  const messages = conversation.messages();
  const rounds = new Map(conversation.rounds.map((round) => [round.at, round]));
  let earlier = Math.max(0, messages.length - limit);
  while (earlier > 0 && messages[earlier]?.role === 'tool') earlier--;

  const items: ThreadItem[] = [];
  const calls = new Map<string, CallView>();
  for (let index = earlier; index < messages.length; index++) {
    const message = messages[index];
    const marks = sightMarks(sight, message, index);
    const { droppedBefore, summary } = sight.compaction;
    if (summary && index === droppedBefore)
      items.push({ kind: 'note', title: 'The model gets this summary of all above', text: summary });

    if (message.role === 'tool') {
      const call = calls.get(message.toolCallId);
      if (!call) continue;
      // An imported call has no round, and so no result yet.
      if (call.result === undefined) call.status = statusOf(message, {});
      call.result = message.content;
      call.marks = [...new Set([...call.marks, ...marks, ...cutMarks(message, maxResultChars)])];
    } else if (message.role === 'assistant') {
      const round = rounds.get(index);
      const { content: text, reasoning, toolCalls = [], serverToolCalls = [] } = message;
      for (const { type, details } of serverToolCalls)
        items.push({ kind: 'note', title: `The provider ran ${type}`, text: shown(details) });
      items.push({
        kind: 'model',
        text,
        reasoning,
        marks: [...(FINISHES[round?.finish ?? ''] ?? []), ...(text ? marks : [])],
      });
      const imported = toolCalls.map((call) => ({
        id: call.id,
        path: [],
        progress: { call, hosted: false, attempts: 0 },
      }));
      for (const found of round?.find({ open: false }) ?? imported) {
        const call = callViewOf(found, status);
        calls.set(call.callId, call);
        items.push(call);
      }
    } else if (message.role === 'user' && !message.synthetic)
      items.push({ kind: 'user', content: message.content, marks });
    else items.push({ kind: 'note', title: 'The model was told', text: textOf(message.content) });
  }
  return { items, earlier };
}

function callViewOf(
  { id, path, progress }: Pick<FoundCall, 'id' | 'path' | 'progress'>,
  thread: ThreadState,
): CallView {
  const { call, hosted, decision, result } = progress;
  const edit = editOf(decision);
  const message = result?.message;
  return {
    kind: 'tool',
    callId: id,
    name: call.name,
    args: edit ? shown(edit) : argumentsOf(call),
    status: message ? statusOf(message, call) : openStatusOf(progress, thread),
    marks: [...(result?.direct ? ['direct answer'] : []), ...(hosted ? ['run by the provider'] : [])],
    depth: path.length,
    decision: decisionViewOf(decision),
    edits: edit ? changesBetween(progress.shown ?? call.args, edit) : [],
    result: message?.content,
  };
}

function openStatusOf({ waiting, started }: CallProgress, thread: ThreadState): CallStatus {
  if (waiting) return waiting.kind === 'inner' ? 'paused' : waiting.kind;
  if (thread === 'running') return 'running';
  return !started ? 'notRun' : thread === 'crashed' ? 'crashed' : 'interrupted';
}

/** How the model is no longer shown the message at this place. */
function sightMarks({ compaction, withheld }: Sight, message: Message, index: number): string[] {
  const refusals = [...withheld.values()];
  if (refusals.some(({ text }) => text.includes(index))) return ['withheld from the model'];
  if (refusals.some(({ media }) => media.includes(index))) return ['media withheld from the model'];
  const { droppedBefore, clearedBefore, cut, cutRequest } = compaction;
  const limit = message.role === 'tool' ? cut : message.role === 'user' ? cutRequest : undefined;
  if (index < droppedBefore || (message.role === 'tool' && index < clearedBefore)) return ['compacted'];
  return limit && index < limit.before && textOf(message.content).length > limit.chars ? ['cut for the model'] : [];
}
