import type { Message } from '../../messages/message';

/** What a stored thread adds to a message for the application. Models get the message without it. */
export interface Stamp {
  id: string;
  createdAt: number | string;
}

/** A conversation's messages, with their ids. */
export class Transcript {
  /** Frozen, and without the results of an open round. */
  readonly messages: Message[] = [];
  /** Every id that a call has had here. */
  readonly callIds = new Set<string>();
  private readonly stamps: ({ id: string; createdAt: string } | undefined)[] = [];
  private snapshot?: readonly Message[];

  constructor(private readonly isStored: boolean) {}

  add(message: Message, stamp?: () => Stamp): void {
    if (this.isStored && stamp) {
      const { id, createdAt } = stamp();
      this.stamps[this.messages.length] = { id, createdAt: new Date(createdAt).toISOString() };
    }
    this.messages.push(message);
    this.snapshot = undefined;
    if (message.role === 'assistant') message.toolCalls?.forEach(({ id }) => this.callIds.add(id));
  }

  truncate(length: number): void {
    this.messages.length = length;
    this.stamps.splice(length);
    this.snapshot = undefined;
  }

  /** What tools read as `state.messages`. */
  frozen(): readonly Message[] {
    return (this.snapshot ??= Object.freeze([...this.messages]));
  }

  /** The place of the message with this id, or -1. */
  indexOf(id: string): number {
    return this.stamps.findLastIndex((stamp) => stamp?.id === id);
  }

  /** The application's own copy of a message. A stored thread's fold outlives the run, so its artifact is copied too. */
  copyOf<Shown extends Message>(message: Shown, index = -1): Shown {
    if (!this.isStored) return { ...message };
    if (message.role !== 'tool' || message.artifact === undefined)
      return Object.assign({}, message, this.stamps[index]);
    return { ...message, artifact: JSON.parse(JSON.stringify(message.artifact)) };
  }
}

/** A message that the user really sent. */
export function isRequest(message: Message | undefined): boolean {
  return message?.role === 'user' && !message.synthetic;
}

/** A reply with neither text nor calls, which is how some filters refuse. */
export function isEmptyReply(message: Message): boolean {
  return message.role === 'assistant' && !message.content && !message.toolCalls;
}
