import { DURATION } from '../options/check-options';
import type { OptionRules } from '../options/check-options';

/** With this much unread, the writer waits for the client. */
const HIGH_WATER = 256 * 1024;
/** A large event leaves in pieces, so that a client which stalls in the middle of it is noticed. */
const PIECE_BYTES = 64 * 1024;
const NO_BYTES = Buffer.alloc(0);

export const EVENT_STREAM_HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  // `no-transform` keeps compression middleware, and `x-accel-buffering` nginx, from holding events back.
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
  'x-content-type-options': 'nosniff',
};

export interface OutboxOptions {
  /** How often a comment is sent, so that proxies keep the connection. Default: 15 seconds. */
  keepAliveMs?: number;
  /** How long in all the server waits for a client that reads slowly, before it cuts the connection. Default: 30 seconds. */
  slowClientMs?: number;
}

export const OUTBOX_RULES: OptionRules<OutboxOptions> = { keepAliveMs: DURATION, slowClientMs: DURATION };

/** The body of one event stream, for one writer and one reader. It holds little, and gives up on a slow client. */
export class Outbox {
  isOpen = true;
  private readonly controller = new AbortController();
  /** Fires when the client leaves or is given up. */
  readonly gone: AbortSignal = this.controller.signal;
  private bytes = NO_BYTES;
  private text = '';
  private readonly keepAlive: NodeJS.Timeout;
  private patienceMs: number;
  private wakeReader?: () => void;
  private wakeWriter?: () => void;

  constructor({ keepAliveMs = 15_000, slowClientMs = 30_000 }: OutboxOptions) {
    this.patienceMs = slowClientMs;
    const comment = (): void => void (this.unread === 0 && this.write(': keep-alive\n\n'));
    this.keepAlive = setInterval(comment, keepAliveMs).unref();
    // Some servers and proxies hold the headers back until the body starts.
    comment();
  }

  /** JSON has no line breaks, so no text can end its event or forge another. */
  send(event: unknown): void {
    this.write(`data: ${JSON.stringify(event)}\n\n`);
  }

  write(text: string): void {
    if (!this.isOpen) return;
    this.text += text;
    this.wakeReader?.();
  }

  /** A promise while the client is too far behind. It resolves when there is room, or the client is given up. */
  room(): Promise<void> | undefined {
    return this.unreadAtMost(HIGH_WATER);
  }

  close(): void {
    this.stop();
    void this.unreadAtMost(0);
  }

  /** The next piece of the body, or `undefined` at its end. */
  async take(): Promise<Buffer | undefined> {
    while (this.unread === 0) {
      if (!this.isOpen) return undefined;
      await new Promise<void>((resolve) => (this.wakeReader = resolve));
      this.wakeReader = undefined;
    }
    if (this.bytes.length === 0) [this.bytes, this.text] = [Buffer.from(this.text), ''];
    const piece = this.bytes.subarray(0, PIECE_BYTES);
    this.bytes = piece.length < this.bytes.length ? this.bytes.subarray(PIECE_BYTES) : NO_BYTES;
    this.wakeWriter?.();
    return piece;
  }

  disconnect(reason?: Error): void {
    [this.bytes, this.text] = [NO_BYTES, ''];
    this.stop();
    this.wakeWriter?.();
    this.controller.abort(reason);
  }

  /** Reads the outbox as the body of a web `Response`. It takes nothing until it is read. */
  toBody(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>(
      {
        start: (body) => this.gone.addEventListener('abort', () => body.error(this.gone.reason)),
        pull: async (body) => {
          const piece = await this.take();
          if (this.gone.aborted) return;
          if (piece) body.enqueue(piece);
          else body.close();
        },
        cancel: () => this.disconnect(),
      },
      { highWaterMark: 0 },
    );
  }

  private get unread(): number {
    return this.bytes.length + this.text.length;
  }

  private unreadAtMost(limit: number): Promise<void> | undefined {
    if (this.unread <= limit) return undefined;
    const start = performance.now();
    const giveUp = (): void => this.disconnect(new Error('The client did not keep up with the event stream.'));
    const timer = setTimeout(giveUp, Math.max(this.patienceMs, 0));
    if (!this.isOpen) timer.unref();
    return new Promise((resolve) => {
      this.wakeWriter = (): void => {
        if (this.unread > limit) return;
        this.wakeWriter = undefined;
        this.patienceMs -= performance.now() - start;
        clearTimeout(timer);
        resolve();
      };
    });
  }

  private stop(): void {
    this.isOpen = false;
    clearInterval(this.keepAlive);
    this.wakeReader?.();
  }
}
