import type { ModelDelta } from './chat-model';

const OPENING = '<think>';
const CLOSING = '</think>';

/** How models mark their reasoning. Only the first pair counts once the answer has begun. */
const MARKS = [
  [OPENING, CLOSING],
  ['<thought>', '</thought>'],
  ['<thinking>', '</thinking>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|channel>thought', '<channel|>'],
  ['<|channel|>analysis<|message|>', '<|channel|>final<|message|>'],
];

const TAG = /<\/?think>/;
const MAY_BE_MARKED = /^\s*[<[◁]|<\/?think>/;
const THINKING_MODEL = /(?<!non?-?)(think(ing)?|reason(er|ing))(?![a-z])|\br1\b|qwq|minimax-m\d/i;
/** What stands on either side of a tag that a sentence only names. */
const BEFORE_MENTION = /[ "'(]/;
const AFTER_MENTION = /^(["'.,;:)]| [a-z])/;

export function mayHoldReasoning(text: string): boolean {
  return MAY_BE_MARKED.test(text);
}

/** The chat template of such a model writes the opening tag, so its reply starts in the middle of a thought. */
export function alwaysThinks(model = ''): boolean {
  return THINKING_MODEL.test(model);
}

/** Sorts the text of one reply into answer and reasoning, with the same result however the text is split. */
export class ReasoningReader {
  text = '';
  reasoning = '';
  /** The end of what has come, while it may be the start of a tag. */
  private undecided = '';
  /** White space that is passed on only if more of the same kind of text follows. */
  private space = '';
  private lastSpoken = '';
  private quoting?: Quoting;
  private thought?: { closing: string; raw: string; from: number };
  private hasThought = false;
  private loneTags = 0;

  /** @param isHolding Keeps text from `tell` until it is known not to be reasoning. */
  constructor(
    private isHolding: boolean,
    private readonly tell?: (delta: ModelDelta) => void,
  ) {}

  /** Takes reasoning that came apart from the text. */
  readReasoning(text: string): void {
    this.reasoning += text;
    this.tell?.({ type: 'reasoning', text });
    this.release();
  }

  readText(text: string, isLast = false): void {
    let rest = this.undecided + text;
    this.undecided = '';
    while (rest) {
      if (this.thought) rest = this.inThought(rest, this.thought.closing, isLast);
      else rest = this.text ? this.inAnswer(rest, isLast) : this.atStart(rest, isLast);
    }
  }

  /** @param ending Whether the reply is a finished answer, was cut short, or is something else, such as calls. */
  end(ending: 'answer' | 'cut' | 'other'): void {
    this.readText('', true);
    const { thought } = this;
    if (thought && this.text && ending === 'answer') {
      // In the middle of a whole answer, a tag that is never closed was only mentioned.
      this.reasoning = this.reasoning.slice(0, thought.from);
      this.speak(OPENING + thought.raw);
    } else if (this.isHolding && ending === 'cut') this.takeBack();
    else if (!thought && !this.hasThought) this.speak(this.space);
    this.release();
  }

  // Each of the next three methods takes what it can, and gives the rest.

  private atStart(rest: string, isLast: boolean): string {
    const start = rest.trimStart();
    const mark = MARKS.find(([opening]) => start.startsWith(opening));
    if (mark) {
      this.open(mark[1]);
      return start.slice(mark[0].length);
    }
    if (start.startsWith(CLOSING)) {
      this.takeBack();
      return start.slice(CLOSING.length);
    }
    this.space += rest.slice(0, rest.length - start.length);
    if (!start || (!isLast && (CLOSING.startsWith(start) || MARKS.some(([opening]) => opening.startsWith(start))))) {
      this.undecided = start;
      return '';
    }
    const opening = this.hasThought ? start : this.space + start;
    this.space = '';
    return this.inAnswer(opening, isLast);
  }

  private inAnswer(rest: string, isLast: boolean): string {
    if (!rest.includes('<')) return (this.speak(rest), '');
    const found = TAG.exec(rest);
    if (!found) {
      this.speak(isLast ? rest : this.upToTag(rest, OPENING, CLOSING));
      return '';
    }
    const [tag] = found;
    const after = rest.slice(found.index + tag.length);
    this.speak(rest.slice(0, found.index));
    const mayBeMention = BEFORE_MENTION.test(this.lastSpoken);
    if (mayBeMention && after.length < 2 && !isLast) {
      this.undecided = tag + after;
      return '';
    }
    if ((mayBeMention && AFTER_MENTION.test(after)) || (this.quoting ??= new Quoting(this.text)).isOpen())
      this.speak(tag);
    else if (tag === OPENING) this.open(CLOSING);
    else this.takeBack();
    return after;
  }

  private inThought(rest: string, closing: string, isLast: boolean): string {
    const end = rest.indexOf(closing);
    if (end < 0) {
      this.think(isLast ? rest : this.upToTag(rest, closing));
      return '';
    }
    this.think(rest.slice(0, end));
    this.thought = undefined;
    this.space = '';
    return rest.slice(end + closing.length);
  }

  /** Gives the text without an end that may be the start of one of the tags. */
  private upToTag(text: string, tag: string, other = tag): string {
    for (let at = text.indexOf(tag[0], text.length - other.length); at >= 0; at = text.indexOf(tag[0], at + 1)) {
      const end = text.slice(at);
      if (!tag.startsWith(end) && !other.startsWith(end)) continue;
      this.undecided = end;
      return text.slice(0, at);
    }
    return text;
  }

  private open(closing: string): void {
    this.release();
    this.thought = { closing, raw: '', from: this.reasoning.length };
    this.hasThought = true;
    this.space = '';
  }

  /** All the text so far turns out to be reasoning. */
  private takeBack(): void {
    const { text } = this;
    if (text && !this.isHolding) {
      this.tell?.({ type: 'reset' });
      if (this.reasoning) this.tell?.({ type: 'reasoning', text: this.reasoning });
    }
    this.text = this.lastSpoken = '';
    this.quoting = undefined;
    this.open(CLOSING);
    this.think(text);
    this.thought = undefined;
    this.space = '';
    // A model that is stuck on this tag would have all its reasoning sent again with each one.
    this.isHolding = ++this.loneTags > 1;
  }

  private release(): void {
    if (this.isHolding && this.text) this.tell?.({ type: 'text', text: this.text });
    this.isHolding = false;
  }

  private speak(text: string): void {
    if (!text) return;
    this.text += text;
    this.lastSpoken = text[text.length - 1];
    this.quoting?.add(text);
    if (!this.isHolding) this.tell?.({ type: 'text', text });
  }

  /** Each thought is trimmed, and a blank line parts it from the one before. */
  private think(raw: string): void {
    const thought = this.thought!;
    thought.raw += raw;
    const words = raw.trimEnd();
    if (words) {
      const isFirst = this.reasoning.length === thought.from;
      const text = isFirst ? (this.reasoning && '\n\n') + words.trimStart() : this.space + words;
      this.reasoning += text;
      this.space = '';
      this.tell?.({ type: 'reasoning', text });
    }
    this.space += raw.slice(words.length);
  }
}

/** Knows whether a text ends inside Markdown code or a string of a JSON answer. It reads the text only when asked. */
class Quoting {
  private isJson?: boolean;
  private quote = '';

  constructor(private unread: string) {}

  add(text: string): void {
    this.unread += text;
  }

  isOpen(): boolean {
    this.isJson ??= /^\s*(\{|\[\s*["{[])/.test(this.unread);
    for (const [mark] of this.unread.matchAll(this.isJson ? /\\.|["\n]/g : /```+|`|\n/g)) {
      const quote = mark.slice(0, 3);
      if (quote === '\n') this.quote = this.quote === '```' ? this.quote : '';
      else if (quote === this.quote) this.quote = '';
      else if (quote[0] !== '\\') this.quote ||= quote;
    }
    this.unread = '';
    return this.quote !== '';
  }
}
