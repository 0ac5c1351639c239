import { frozenCopy } from '../../json/frozen-copy';
import { editOf } from '../../messages/approval';
import type { ToolCall } from '../../messages/message';
import { mustNotRepeat } from '../../tools/call/feedback';
import type { EntryOf } from './records';
import { frozenResult, handOver, innerEffects, progressOf } from './round';
import type { Round } from './round';

type CallEntry = EntryOf<'call' | 'wait' | 'answer' | 'start' | 'unstart' | 'result'>;

/** Takes one call of a round a step further. Says whether it did: a call that has its result stays as it is. */
export function foldCall(round: Round, entry: CallEntry, unknownCalls: ToolCall[]): boolean {
  if (entry.type === 'call') {
    round.calls[entry.index] = progressOf(frozenCopy(entry.call), false);
    round.unanswered++;
    return true;
  }
  const progress = round.calls[entry.index];
  if (!progress || progress.result) return false;
  if (entry.type === 'answer') handOver(progress);
  progress.waiting = undefined;
  switch (entry.type) {
    case 'wait':
      progress.waiting = frozenCopy(entry);
      progress.shown = progress.waiting.args ?? progress.shown;
      progress.defaults = progress.waiting.defaults;
      progress.asked = { ...progress.asked, [entry.kind]: progress.waiting.args };
      progress.note ??= entry.note;
      break;
    case 'answer':
      if (entry.kind === 'approval') progress.decision = frozenCopy(entry.answer);
      else progress.externalResult = frozenCopy(entry.answer);
      break;
    case 'start':
      progress.started = true;
      progress.attempts++;
      progress.mayHaveEffect ||= !entry.harmless;
      break;
    case 'unstart':
      progress.started = progress.mayHaveEffect = false;
      break;
    case 'result': {
      const { call, decision } = progress;
      const { message, update, direct, failed, gives } = entry;
      progress.result = { message: frozenResult(message), update: frozenCopy(update), direct, failed, gives };
      progress.note ??= entry.note;
      round.unanswered--;
      round.script?.ended.push(entry.index);
      const edit = editOf(decision);
      if (mustNotRepeat(message)) unknownCalls.push(call, ...(edit ? [{ ...call, args: edit }] : []));
      for (const { status, ...inner } of progress.inner ? innerEffects(progress) : []) {
        if (status === 'has an unknown outcome') unknownCalls.push({ id: '', ...inner });
      }
    }
  }
  return true;
}
