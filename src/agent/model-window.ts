import { headOf } from '../json/excerpt';
import { textOf } from '../messages/content';
import type { Message, SystemMessage, ToolMessage } from '../messages/message';
import { frozenCopy } from '../json/frozen-copy';
import type { Conversation } from './conversation';
import type { Compaction } from './records';
import type { AgentSettings } from './settings';

export const NO_COMPACTION: Compaction = { droppedBefore: 0, clearedBefore: 0 };

/** Clearing a result shorter than this would save nothing. */
const WORTH_CLEARING = 200;

/**
 * The conversation as the model sees it: without artifacts, with large results cut, and compacted.
 * Between compactions it only grows, and its messages stay the same objects, so that each request extends the last.
 */
export class ModelWindow {
  /** A result was cut or cleared, so the model needs the tool that reads on. */
  hasHandles = false;
  private shown: Message[] = [];
  private seen = 0;
  private compaction = NO_COMPACTION;
  private system: SystemMessage[] = [];

  constructor(
    private readonly conversation: Conversation,
    private readonly agent: AgentSettings,
  ) {}

  systemMessages(prompt: string | undefined): SystemMessage[] {
    if (prompt !== this.system[0]?.content)
      this.system = prompt ? [Object.freeze({ role: 'system', content: prompt })] : [];
    return this.system;
  }

  messages(): readonly Message[] {
    const { messages, compaction = NO_COMPACTION } = this.conversation;
    if (compaction !== this.compaction) {
      this.compaction = compaction;
      this.shown = this.opening(compaction);
      this.seen = compaction.droppedBefore;
    }
    for (; this.seen < messages.length; this.seen++) {
      const message = messages[this.seen];
      const view = this.viewOf(this.seen, compaction);
      this.hasHandles ||= view.content !== message.content;
      this.shown.push(view);
    }
    return this.shown;
  }

  /** What stands in for the dropped messages: the caller's instructions, the summary, and the request being worked on. */
  opening({ droppedBefore, summary }: Compaction): Message[] {
    if (droppedBefore === 0) return [];
    const { messages } = this.conversation;
    const dropped = messages.slice(0, droppedBefore);
    const content = summary
      ? `[Summary of the earlier conversation, which is not shown]\n${summary}`
      : '[Earlier messages were dropped to save space.]';
    const request =
      messages[droppedBefore]?.role === 'user' ? undefined : dropped.findLast(({ role }) => role === 'user');
    const note: Message = Object.freeze({ role: 'user', content });
    return [...dropped.filter(({ role }) => role === 'system'), note, ...(request ? [request] : [])];
  }

  viewOf(index: number, { clearedBefore, cut }: Compaction): Message {
    const message = this.conversation.messages[index];
    if (message.role !== 'tool') return message;
    const { reader } = this.agent.catalogue;
    const { content } = message;
    const length = textOf(content).length;
    const howToRead = (offset: number): string =>
      reader ? ` To read or search it, call ${reader} with handle "${message.toolCallId}" and offset ${offset}.` : '';

    if (index < clearedBefore && (length > WORTH_CLEARING || typeof content !== 'string')) {
      return shownAs(message, `[Result cleared to save space.${howToRead(0)}]`);
    }
    // The reader keeps to the limit by itself, and cutting its pages would hide where the next one starts.
    const usual = message.name === reader ? Infinity : this.agent.maxResultChars;
    const limit = cut && index < cut.before ? Math.min(cut.chars, usual) : usual;
    if (length <= limit) return 'artifact' in message ? shownAs(message, content) : message;

    const head = headOf(textOf(content), limit);
    const text = `${head}\n[Truncated: ${head.length} of ${length} characters are shown, the rest was cut.${howToRead(head.length)}]`;
    const images = typeof content === 'string' ? [] : content.filter((part) => part.type === 'image');
    return shownAs(message, images.length > 0 ? [{ type: 'text', text }, ...images] : text);
  }
}

function shownAs({ artifact: _artifact, ...message }: ToolMessage, content: ToolMessage['content']): ToolMessage {
  return frozenCopy({ ...message, content });
}
