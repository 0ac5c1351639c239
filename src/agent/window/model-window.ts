import { headOf } from '../../json/excerpt';
import { frozenCopy } from '../../json/frozen-copy';
import { textOf } from '../../messages/content';
import type { Content, Message, SystemMessage, ToolMessage, UserMessage } from '../../messages/message';
import type { Conversation } from '../log/conversation';
import { FULL_DETAIL, listEffects } from '../log/effects';
import type { Effect } from '../log/effects';
import type { Compaction, Withheld } from '../log/records';
import { isRequest } from '../log/transcript';
import { effectsBetween, notesBelow } from '../log/what-ran';

/** Clearing a result shorter than this would save nothing. */
const WORTH_CLEARING = 200;
const REFUSED = 'was withheld, because the provider refused the request that held it.';
const DROPPED = '[These calls have run for this request, and were dropped to save space. Do not repeat them.]';
const REWOUND = '[The user took back some messages here. These calls had run for them, and their effects stand.]';

/** One way to show a conversation. */
export interface View {
  compaction: Compaction;
  withheld: Withheld;
}

export interface WindowLimits {
  maxResultChars: number;
  /** The name of the tool that reads on, if there is room for it. */
  reader?: string;
  isReadOnly(name: string): boolean;
}

/** How the tool that reads on names a user's message. */
export function handleOf(index: number): string {
  return `message-${index}`;
}

/**
 * The conversation as the model sees it: without artifacts, with large results cut, compacted, and without what its
 * provider refuses. Under one view it only grows, and its messages stay the same objects, so that each request extends
 * the last.
 */
export class ModelWindow {
  /** Something was cut or cleared, so the model needs the tool that reads on. */
  hasHandles = false;
  private shown: Message[] = [];
  private seen = 0;
  private view?: View;
  private system: SystemMessage[] = [];

  constructor(
    readonly conversation: Conversation,
    private readonly limits: WindowLimits,
  ) {}

  systemMessages(prompt: string | undefined): SystemMessage[] {
    if (prompt !== this.system[0]?.content)
      this.system = prompt ? [Object.freeze({ role: 'system', content: prompt })] : [];
    return this.system;
  }

  messages(view: View): readonly Message[] {
    const { transcript, sight } = this.conversation;
    if (view.compaction !== this.view?.compaction || view.withheld !== this.view.withheld) {
      this.view = view;
      this.seen = view.compaction.droppedBefore;
      this.shown = [...this.opening(view), ...this.rewound(view, (at) => at === this.seen)];
      this.hasHandles ||= view.compaction.cutRequest !== undefined;
    }
    for (; this.seen < transcript.messages.length; this.seen++) {
      const message = this.viewOf(this.seen, view);
      this.hasHandles ||= message.role === 'tool' && message.content !== transcript.messages[this.seen].content;
      this.shown.push(message);
      if (sight.rewinds.length > 0) this.shown.push(...this.rewound(view, (at) => at === this.seen + 1));
    }
    return this.shown;
  }

  /** What stands in for the dropped messages: instructions, the summary, the request being worked on, and what ran for it. */
  opening(view: View): Message[] {
    const { droppedBefore } = view.compaction;
    if (droppedBefore === 0) return [];
    const { conversation } = this;
    const { messages } = conversation.transcript;
    const summary = summaryOf(view);
    const opening = [
      ...messages.slice(0, droppedBefore).filter(({ role }) => role === 'system'),
      note(
        summary
          ? `[Summary of the earlier conversation, which is not shown]\n${summary}`
          : '[Earlier messages were dropped to save space.]',
      ),
      ...this.rewound(view, (at) => at < droppedBefore),
    ];
    const request = keptRequest(messages, view.compaction);
    if (request < 0) return opening;
    const ran = this.noteOf(DROPPED, effectsBetween(conversation, request, droppedBefore), detailAt(request, view));
    return [...opening, this.viewOf(request, view), ...ran];
  }

  viewOf(index: number, view: View): Message {
    const message = this.conversation.transcript.messages[index];
    if (message.role === 'system') return message;
    const { media, text } = view.withheld;
    if (message.role === 'assistant') {
      if (!text.includes(index)) return message;
      const toolCalls = message.toolCalls?.map(({ id, name }) => ({ id, name, args: {} }));
      return frozenCopy({ role: 'assistant', content: `[This reply ${REFUSED}]`, ...(toolCalls && { toolCalls }) });
    }
    if (text.includes(index)) {
      const what =
        message.role === 'user' ? 'This message' : `The call ended with the status "${message.status}". Its result`;
      return this.shortened(message, `[${what} ${REFUSED}]`, { index, view });
    }
    const content = media.includes(index) ? withoutMedia(message.content, REFUSED) : message.content;
    return this.fitted(message, content, { index, view });
  }

  /** One note for all the rewinds at a place, so that it can shrink to a count. */
  private rewound(view: View, isHere: (at: number) => boolean): Message[] {
    const rewinds = this.conversation.sight.rewinds.filter(({ at }) => isHere(at));
    if (rewinds.length === 0) return [];
    const effects = rewinds.flatMap((rewind) => rewind.effects);
    return this.noteOf(REWOUND, effects, detailAt(rewinds[0].at, view));
  }

  /** A log of format 1, like a history that the application brought, does not say which calls were read-only. */
  private noteOf(heading: string, calls: readonly Effect[], detail: number): Message[] {
    const effects = calls.filter(({ name }) => !this.limits.isReadOnly(name));
    const text = listEffects(heading, effects, detail);
    return text ? [note(text)] : [];
  }

  private fitted(message: UserMessage | ToolMessage, content: Content, at: { index: number; view: View }): Message {
    const { index, view } = at;
    const { clearedBefore } = view.compaction;
    const { reader, maxResultChars } = this.limits;
    const isResult = message.role === 'tool';
    const cut = isResult ? view.compaction.cut : view.compaction.cutRequest;
    const isCut = cut !== undefined && index < cut.before;
    if (!isResult && !isCut) return shownAs(message, content);

    const text = textOf(content);
    const handle = isResult ? message.toolCallId : handleOf(index);
    const howToRead = (offset: number): string =>
      reader ? ` To read or search it, call ${reader} with handle "${handle}" and offset ${offset}.` : '';
    if (isResult && index < clearedBefore && (text.length > WORTH_CLEARING || typeof content !== 'string')) {
      const status = message.status === 'error' ? ' It was an error.' : '';
      return this.shortened(message, `[Result cleared to save space.${howToRead(0)}${status}]`, at);
    }
    // The reader keeps to the limit by itself, and cutting its pages would hide where the next one starts.
    const limit = Math.min(
      isCut ? cut.chars : Infinity,
      isResult && message.name !== reader ? maxResultChars : Infinity,
    );
    const kept = isResult ? content : withoutMedia(content, 'was left out to save space.');
    if (text.length <= limit) return shownAs(message, kept);

    const head = headOf(text, limit);
    const preview = `${head}\n[Truncated: ${head.length} of ${text.length} characters are shown, the rest was cut.${howToRead(head.length)}]`;
    return this.shortened(message, preview, { ...at, kept });
  }

  /** The end of a result says what ran, which must outlast any shortening. */
  private shortened(
    message: UserMessage | ToolMessage,
    text: string,
    { index, view, kept = '' }: { index: number; view: View; kept?: Content },
  ): Message {
    const notes = message.role === 'tool' ? notesBelow(this.conversation, index, detailAt(index, view)) : [];
    const whole = [text, ...notes].filter(Boolean).join('\n\n');
    const media = typeof kept === 'string' ? [] : kept.filter((part) => part.type !== 'text');
    return shownAs(message, media.length > 0 ? [{ type: 'text', text: whole }, ...media] : whole);
  }
}

/** The place of the user's message that is still shown though the start of its turn was dropped, or -1. */
export function keptRequest(messages: readonly Message[], { droppedBefore }: Compaction): number {
  return isRequest(messages[droppedBefore]) ? -1 : messages.slice(0, droppedBefore).findLastIndex(isRequest);
}

export function summaryOf({ compaction, withheld }: View): string | undefined {
  return compaction.droppedBefore < withheld.notesBefore ? undefined : compaction.summary;
}

export function hasMedia({ content }: Message): boolean {
  return typeof content !== 'string' && content.some((part) => part.type !== 'text');
}

function withoutMedia(content: Content, why: string): Content {
  if (typeof content === 'string') return content;
  return content.map((part) =>
    part.type === 'text' ? part : { type: 'text', text: `[An attached ${part.type} ${why}]` },
  );
}

function shownAs(message: UserMessage | ToolMessage, content: Content): Message {
  if (content === message.content && !('artifact' in message)) return message;
  const { artifact: _artifact, ...shown } = message as ToolMessage;
  return frozenCopy({ ...shown, content });
}

function detailAt(index: number, { compaction, withheld }: View): number {
  return index < withheld.notesBefore ? 0 : (compaction.detail ?? FULL_DETAIL);
}

function note(content: string): Message {
  return Object.freeze({ role: 'user', content, synthetic: true });
}
