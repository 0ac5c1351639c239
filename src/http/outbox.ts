/** With this much unread, the writer waits for the client. */
const HIGH_WATER_BYTES = 256 * 1024;

export interface OutboxOptions {
  keepAliveMs: number;
  /** How long the writer waits for a slow client, over the whole response. */
  slowClientMs: number;
  onDisconnect(): void;
}

/** The body of one event stream. It holds little, and gives up on a client that keeps the writer waiting. */
export class Outbox {
  readonly body: ReadableStream<Uint8Array>;
  isOpen = true;
  private controller!: ReadableStreamDefaultController<Uint8Array>;
  private readonly keepAlive: NodeJS.Timeout;
  private patienceMs: number;
  private wake?: () => void;

  constructor(private readonly options: OutboxOptions) {
    this.patienceMs = options.slowClientMs;
    this.body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => void (this.controller = controller),
        pull: () => this.wake?.(),
        cancel: () => this.disconnect(),
      },
      new ByteLengthQueuingStrategy({ highWaterMark: HIGH_WATER_BYTES }),
    );
    const comment = (): void => void (this.isFull || this.write(': keep-alive\n\n'));
    this.keepAlive = setInterval(comment, options.keepAliveMs).unref();
    // Some servers and proxies hold the headers back until the body starts.
    comment();
  }

  write(text: string): void {
    if (this.isOpen) this.controller.enqueue(Buffer.from(text));
  }

  /** A promise while the client is too far behind. It resolves when there is room, or the client is given up. */
  room(): Promise<void> | undefined {
    if (!this.isOpen || !this.isFull) return undefined;
    const start = performance.now();
    return new Promise((resolve) => {
      const timer = setTimeout(
        () => {
          this.controller.error(new Error('The client did not keep up with the event stream.'));
          this.disconnect();
        },
        Math.max(this.patienceMs, 0),
      );
      this.wake = (): void => {
        this.wake = undefined;
        this.patienceMs -= performance.now() - start;
        clearTimeout(timer);
        resolve();
      };
    });
  }

  close(): void {
    if (this.isOpen) this.controller.close();
    this.stop();
  }

  private get isFull(): boolean {
    return (this.controller.desiredSize ?? 0) <= 0;
  }

  private disconnect(): void {
    if (!this.isOpen) return;
    this.stop();
    this.options.onDisconnect();
  }

  private stop(): void {
    this.isOpen = false;
    clearInterval(this.keepAlive);
    this.wake?.();
  }
}
