/** Tools cannot be paused, so only this keeps one that reports without end from filling the memory. */
const MAX_PROGRESS = 100_000;

/** Events that wait for their reader, in order. */
export class Backlog<Event> {
  private events: Event[] = [];
  /** Taking from the front of a long list would move all the rest. */
  private taken = 0;
  private progress = 0;

  constructor(private readonly isProgress: (event: Event) => boolean) {}

  get length(): number {
    return this.events.length - this.taken;
  }

  /** The number of those that are not progress. */
  get others(): number {
    return this.length - this.progress;
  }

  get last(): Event | undefined {
    return this.events.at(-1);
  }

  push(event: Event): void {
    this.events.push(event);
    if (!this.isProgress(event) || ++this.progress <= MAX_PROGRESS) return;
    process.emitWarning(`toolwright dropped progress events, since more than ${MAX_PROGRESS} were unread.`);
    let excess = MAX_PROGRESS / 2;
    this.progress -= excess;
    this.events = this.events.slice(this.taken).filter((each) => !this.isProgress(each) || excess-- <= 0);
    this.taken = 0;
  }

  take(count: number): Event[] {
    const first = this.events.slice(this.taken, this.taken + count);
    this.taken += first.length;
    for (const event of first) if (this.isProgress(event)) this.progress--;
    if (this.taken >= this.length) [this.events, this.taken] = [this.events.slice(this.taken), 0];
    return first;
  }
}
