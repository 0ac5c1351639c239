import type { Conversation } from '../agent/conversation';
import type { Entry } from '../agent/records';
import type { AssistantMessage } from '../messages/message';
import type { AgentEvent } from '../messages/events';
import type { LiveEvent } from './live-events';

/**
 * Makes a run's events from its records and its live events. The records have the last word: calls and results are
 * told once whatever happened to the workers, and the text since the last `reset` always adds up to the recorded reply.
 */
export class Narrator {
  /** What has been told of the reply that is awaited. */
  private told = { text: '', reasoning: '' };

  constructor(private readonly conversation: Conversation) {}

  /** Folds the entries, which must be the thread's next, and gives their events with the live ones in their places. */
  *tell(entries: readonly Entry[], live: readonly LiveEvent[]): Generator<AgentEvent> {
    const latestFirst = live.toSorted((a, b) => a.at - b.at).reverse();
    for (const entry of [...entries, undefined]) {
      while (latestFirst.length > 0 && latestFirst.at(-1)!.at <= this.conversation.length) {
        yield* this.tellLive(latestFirst.pop()!);
      }
      if (entry) yield* this.tellEntry(entry);
    }
  }

  private *tellLive({ at, event }: LiveEvent): Generator<AgentEvent> {
    const { openRound, length } = this.conversation;
    if (event.type === 'progress') {
      if (openRound?.calls.some(({ call, result }) => call.id === event.toolCallId && !result)) yield event;
    } else if (at < length) return;
    else if (event.type === 'reset') yield* this.reset();
    else {
      this.told[event.type] += event.text;
      yield event;
    }
  }

  private *tellEntry(entry: Entry): Generator<AgentEvent> {
    const { conversation } = this;
    const { round } = conversation;
    const progress = entry.type === 'result' ? conversation.progressOf(entry) : undefined;
    const isNews = progress && !progress.result && !progress.hosted;
    conversation.apply(entry);
    if (isNews) yield { type: 'tool_result', message: progress.result!.message };
    if (entry.type === 'correction' && conversation.round !== round) yield { type: 'reset' };
    if (entry.type === 'reply' && conversation.round !== round) yield* this.tellReply(conversation.round!.reply);
  }

  private *tellReply({ content, reasoning, toolCalls = [] }: AssistantMessage): Generator<AgentEvent> {
    if (!content.startsWith(this.told.text) || reasoning?.startsWith(this.told.reasoning) === false)
      yield* this.reset();
    const { told } = this;
    this.told = { text: '', reasoning: '' };
    const rest = { reasoning: reasoning?.slice(told.reasoning.length), text: content.slice(told.text.length) };
    if (rest.reasoning) yield { type: 'reasoning', text: rest.reasoning };
    if (rest.text) yield { type: 'text', text: rest.text };
    for (const call of toolCalls) yield { type: 'tool_call', call };
  }

  private *reset(): Generator<AgentEvent> {
    if (this.told.text || this.told.reasoning) yield { type: 'reset' };
    this.told = { text: '', reasoning: '' };
  }
}
