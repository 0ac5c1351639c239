import type { AgentEvent } from '../messages/events';

const OPENING = '<think>';
const CLOSING = '</think>';

type Piece = { type: 'text' | 'reasoning'; text: string };

/**
 * Some servers leave a model's reasoning in its text, between `<think>` tags. The function that this makes takes a
 * run's events in order, and gives them back with that text as `reasoning`, and with an output that does not hold it.
 */
export function thinkTagReader<State, Output>(): (event: AgentEvent<State, Output>) => AgentEvent<State, Output>[] {
  let reply = new Reply();
  return (event) => {
    if (event.type === 'text') return [...reply.read(event.text)];
    if (event.type === 'reasoning' || event.type === 'progress') return [event];
    const ended = reply;
    reply = new Reply();
    if (event.type === 'reset') return [event];
    if (event.type !== 'done') return [...ended.end(false), event];

    const { result } = event;
    const isWhole = result.stopReason === 'answer' || result.stopReason === 'direct';
    const pieces = [...reply.read(result.output), ...reply.end(isWhole)];
    const output = pieces.map(({ type, text }) => (type === 'text' ? text : '')).join('');
    return [...ended.end(isWhole), { type: 'done', result: { ...result, output } }];
  };
}

/** Sorts the text of one reply. A tag counts anywhere but in Markdown code, where it is being quoted. */
class Reply {
  /** The end of the text so far, if it may be the start of a tag. */
  private held = '';
  /** The text from an opening tag on, until it is closed. */
  private thought = '';
  private isCode = false;
  private hasThought = false;
  private hasSpoken = false;

  *read(text: string): Generator<Piece> {
    let rest = this.held + text;
    for (;;) {
      const tag = this.thought ? CLOSING : OPENING;
      const found = rest.indexOf(tag);
      if (found < 0) {
        const last = rest.slice(Math.max(0, rest.lastIndexOf('<')));
        this.held = tag.startsWith(last) ? last : '';
        return yield* this.tell(rest.slice(0, rest.length - this.held.length));
      }
      yield* this.tell(rest.slice(0, found));
      if (this.isCode) yield* this.tell(tag);
      else [this.thought, this.hasThought] = [tag === OPENING ? tag : '', true];
      rest = rest.slice(found + tag.length);
    }
  }

  /** In the middle of a whole answer, a tag that is never closed was only mentioned. */
  *end(isWhole: boolean): Generator<Piece> {
    yield* this.tell(this.held);
    if (this.thought && this.hasSpoken && isWhole) yield { type: 'text', text: this.thought };
  }

  private *tell(given: string): Generator<Piece> {
    if (this.thought) {
      this.thought += given;
      if (given) yield { type: 'reasoning', text: given };
      return;
    }
    const text = this.hasThought && !this.hasSpoken ? given.trimStart() : given;
    this.hasSpoken ||= /\S/.test(text);
    if (text.split('`').length % 2 === 0) this.isCode = !this.isCode;
    if (text) yield { type: 'text', text };
  }
}
