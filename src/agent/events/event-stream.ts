import { AsyncResource } from 'node:async_hooks';
import { onAbort } from '../../async/abort';
import type { AgentEvent } from '../../messages/events';
import { checkOptions, SIGNAL } from '../../options/check-options';
import { Backlog } from './backlog';

/** With this many events unread, the run stops reading from the model. */
const HIGH_WATER = 256;
/** A reader that stays behind for this long may have been dropped, so the run goes on to its end without it. */
const PATIENCE_MS = 20_000;

/** Takes the events of a streamed run. */
export interface EventSink {
  push(event: AgentEvent): void;
  /** A promise while the reader is too far behind. The run reads no more from the model until it resolves. */
  drained(): Promise<void> | undefined;
}

type Read = IteratorResult<AgentEvent, undefined>;
type Start = (sink: EventSink, signal: AbortSignal) => Promise<unknown>;

/** A run's events for one reader. The run starts at the first read, and is aborted when the reader leaves. */
export class EventStream implements AsyncIterableIterator<AgentEvent>, EventSink {
  private readonly unread = new Backlog<AgentEvent>(({ type }) => type === 'progress');
  private readonly controller = new AbortController();
  /** The read that waits for an event, and what settles it. */
  private reading?: Promise<Read>;
  private reader?: (read: Read | Promise<Read>) => void;
  private drain?: { promise: Promise<void>; resolve: () => void; timer: NodeJS.Timeout };
  private running?: Promise<void>;
  private failure?: { error: unknown };
  private ended = false;
  private isPatient = true;
  private readonly start: Start;

  constructor(
    start: Start,
    private readonly signal: AbortSignal | undefined,
  ) {
    if (signal) checkOptions('stream', { signal }, { signal: SIGNAL });
    // Tools must see the `AsyncLocalStorage` of whoever asked for the run, and not of whoever reads it.
    this.start = AsyncResource.bind(start);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<Read> {
    if (!this.ended) this.running ??= this.run();
    if (this.reader) return Promise.allSettled([this.reading]).then(() => this.next());
    const { unread, failure } = this;
    if (unread.length > 0) {
      const value = unread.take(1)[0];
      if (unread.others === 0) this.release();
      return Promise.resolve({ done: false, value });
    }
    if (!this.ended) return (this.reading = new Promise((resolve) => (this.reader = resolve)));
    this.failure = undefined;
    return failure ? Promise.reject(failure.error) : Promise.resolve({ done: true, value: undefined });
  }

  async return(): Promise<Read> {
    if (!this.ended) this.controller.abort(new DOMException('The reader left the stream.', 'AbortError'));
    this.unread.take(Infinity);
    this.failure = undefined;
    this.end();
    await this.running;
    return { done: true, value: undefined };
  }

  push(event: AgentEvent): void {
    if (this.ended) return;
    if (this.reader) this.takeReader()!({ done: false, value: event });
    else this.unread.push(event);
    if (event.type === 'done') this.end();
  }

  drained(): Promise<void> | undefined {
    if (this.unread.others < HIGH_WATER || !this.isPatient || this.controller.signal.aborted) return undefined;
    if (!this.drain) {
      let resolve!: () => void;
      const giveUp = (): void => ((this.isPatient = false), this.release());
      this.drain = {
        promise: new Promise((done) => (resolve = done)),
        resolve,
        timer: setTimeout(giveUp, PATIENCE_MS),
      };
    }
    return this.drain.promise;
  }

  private async run(): Promise<void> {
    const { signal, controller } = this;
    const unlink = signal && onAbort(signal, () => controller.abort(signal.reason));
    try {
      await this.start(this, controller.signal);
    } catch (error) {
      if (!this.ended) this.failure = { error };
    }
    unlink?.();
    this.end();
  }

  private end(): void {
    this.ended = true;
    this.release();
    this.takeReader()?.(this.next());
  }

  private takeReader(): EventStream['reader'] {
    const { reader } = this;
    this.reader = undefined;
    return reader;
  }

  private release(): void {
    clearTimeout(this.drain?.timer);
    this.drain?.resolve();
    this.drain = undefined;
  }
}
