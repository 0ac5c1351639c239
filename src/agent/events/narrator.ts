import type { AgentEvent } from '../../messages/events';
import type { Told } from '../../messages/thread-details';
import type { ModelDelta } from '../../models/chat-model';
import type { ProgressEvent } from '../../tools/environment';
import type { Conversation } from '../log/conversation';
import type { Entry, EntryOf } from '../log/records';
import { pendingCall } from '../log/round';
import { NONE_WITHHELD } from '../log/sight';

/** What happens in a run that no record holds. */
export type LiveEvent = ModelDelta | ProgressEvent;

/** A live event as it reaches another process, with the length of the thread when it happened. */
export interface PlacedEvent {
  at: number;
  event: LiveEvent;
}

/**
 * The one producer of a run's events, wherever the run is: it folds the records, and takes the live events between them.
 * The records have the last word. Calls and results are told once, whatever happened to their writers, and the text
 * since the last `reset` always adds up to the recorded reply.
 */
export class Narrator {
  told: Told = { text: '', reasoning: '' };
  private hasToldArguments = false;
  private isInStep = false;

  constructor(
    readonly conversation: Conversation,
    private readonly emit: (event: AgentEvent) => void,
    private readonly isDetailed = false,
  ) {}

  live(event: LiveEvent): void {
    if (event.type === 'progress') return this.emit(event);
    if (event.type === 'reset') return this.reset();
    if (event.type === 'arguments' && !this.isDetailed) return;
    this.startStep();
    if (event.type === 'arguments') this.hasToldArguments = true;
    else if (event.type === 'text') this.told.text += event.text;
    else this.told.reasoning += event.text;
    this.emit(event);
  }

  /** Folds the conversation's next entry, and says whether it counted. */
  fold(entry: Entry): boolean {
    const { conversation } = this;
    const withheld = entry.type === 'withhold' || entry.type === 'compaction' ? this.withheldBy(entry) : undefined;
    if (!conversation.apply(entry)) return false;
    if (entry.type === 'result' || entry.type === 'wait') this.tellCall(entry);
    else if (entry.type === 'call' || (entry.type === 'reply' && entry.within)) this.tellInnerCalls(entry);
    else if (entry.within) return true;
    else if (entry.type === 'reply') this.tellReply();
    else if (entry.type === 'correction') this.emit({ type: 'reset' });
    else if (withheld) this.emit(withheld);
    return true;
  }

  /** Folds the thread's next entries, with the live events of another process in their places. */
  foldWith(entries: readonly Entry[], live: readonly PlacedEvent[]): void {
    const { conversation } = this;
    const latestFirst = live.toSorted((a, b) => a.at - b.at).reverse();
    for (const entry of [...entries, undefined]) {
      while (latestFirst.length > 0 && latestFirst.at(-1)!.at <= conversation.length) {
        const { at, event } = latestFirst.pop()!;
        const isCurrent =
          event.type === 'progress'
            ? conversation.openRound?.calls.some(
                ({ call, result }) => call.id === (event.within ?? event.toolCallId) && !result,
              )
            : at === conversation.length;
        if (isCurrent) this.live(event);
      }
      if (entry) this.fold(entry);
    }
  }

  /** Tells what is missing of a reply, or all of it again if it has changed. */
  catchUp({ text, reasoning }: { text: string; reasoning?: string }): void {
    if (!text.startsWith(this.told.text) || reasoning?.startsWith(this.told.reasoning) === false) this.reset();
    const rest = { reasoning: reasoning?.slice(this.told.reasoning.length), text: text.slice(this.told.text.length) };
    if (rest.reasoning) this.live({ type: 'reasoning', text: rest.reasoning });
    if (rest.text) this.live({ type: 'text', text: rest.text });
  }

  /** What an entry that is yet to be folded takes out of the model's sight. */
  private withheldBy(entry: EntryOf<'withhold' | 'compaction'>): AgentEvent {
    const { compaction, withheld } = this.conversation.sight;
    if (entry.type === 'withhold') {
      const { media, text } = withheld.get(entry.model) ?? NONE_WITHHELD;
      const known = new Set([...media, ...text]);
      const indexes = [...new Set([...entry.media, ...entry.text])].filter((index) => !known.has(index));
      return { type: 'withheld', reason: 'refused', indexes };
    }
    const { droppedBefore, clearedBefore, cut, cutRequest } = entry;
    const from = compaction.droppedBefore;
    const length = Math.max(droppedBefore, clearedBefore, cut?.before ?? 0, cutRequest?.before ?? 0) - from;
    return { type: 'withheld', reason: 'length', indexes: Array.from({ length }, (_, offset) => from + offset) };
  }

  private tellReply(): void {
    const { turn, transcript } = this.conversation;
    const { reply, at } = turn!.round!;
    this.startStep();
    this.catchUp({ text: reply.content, reasoning: reply.reasoning });
    for (const call of reply.toolCalls ?? []) this.emit({ type: 'tool_call', call });
    if (this.isDetailed) this.emit({ type: 'step_end', message: transcript.copyOf(reply, at) });
    this.told = { text: '', reasoning: '' };
    this.isInStep = this.hasToldArguments = false;
  }

  private tellInnerCalls(entry: Entry & { step: number; index?: number }): void {
    const { owner, idOf, within } = this.locate(entry);
    const { calls } = owner.turn!.round!;
    for (const { call, hosted } of entry.index === undefined ? calls : [calls[entry.index]]) {
      if (!hosted) this.emit({ type: 'tool_call', call: { ...call, id: idOf(call.id) }, within });
    }
  }

  private tellCall(entry: Entry & { step: number; index: number }): void {
    const { owner, idOf, within } = this.locate(entry);
    const progress = owner.progressOf(entry)!;
    const id = idOf(progress.call.id);
    if (!progress.result) {
      const call = this.isDetailed && pendingCall({ id, within, progress });
      return call ? this.emit({ type: 'waiting', call }) : undefined;
    }
    if (progress.hosted) return;
    const message = this.conversation.transcript.copyOf({ ...progress.result.message, toolCallId: id });
    this.emit(within === undefined ? { type: 'tool_result', message } : { type: 'tool_result', message, within });
  }

  /** The conversation that an entry belongs to, and how its calls are named in the whole thread. */
  private locate({ within = [] }: Entry): { owner: Conversation; idOf(id: string): string; within?: string } {
    let owner = this.conversation;
    const ids = within.map((name) => {
      owner = owner.inner(name);
      return owner.holder?.call.id;
    });
    return { owner, idOf: (id) => [...ids, id].join('/'), within: ids[0] };
  }

  private startStep(): void {
    if (!this.isInStep && this.isDetailed) this.emit({ type: 'step_start' });
    this.isInStep = true;
  }

  private reset(): void {
    if (this.told.text || this.told.reasoning || this.hasToldArguments) this.emit({ type: 'reset' });
    this.told = { text: '', reasoning: '' };
    this.hasToldArguments = false;
  }
}
