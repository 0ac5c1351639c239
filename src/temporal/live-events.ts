import { toJsonValue } from '../agent/steps';
import type { Conversation, Listener, LiveEvent, PlacedEvent } from '../agent/steps';

const BATCH_MS = 25;
/** Tools cannot be paused, so past this many unwritten progress events the oldest is dropped. */
const MAX_PROGRESS = 1000;

/** Writes a run's text and progress in batches. A failure to do so never fails the run. */
export class LiveEvents {
  private deltas: PlacedEvent[] = [];
  private progress: PlacedEvent[] = [];
  private timer?: NodeJS.Timeout;
  private writing = Promise.resolve();

  constructor(
    private readonly conversation: Conversation,
    private readonly write: (events: PlacedEvent[]) => Promise<void>,
    private readonly hasArguments = false,
  ) {}

  /** The listener for one attempt at a step. Its text opens with a `reset`, since an earlier attempt may have sent some. */
  listener(): Listener {
    let isFirst = true;
    return {
      drained: () => undefined,
      live: (event) => {
        if (event.type === 'progress') this.addProgress(event);
        else if (event.type !== 'arguments' || this.hasArguments) {
          if (isFirst) this.addDelta({ type: 'reset' });
          isFirst = false;
          this.addDelta({ ...event });
        } else return;
        this.timer ??= setTimeout(() => void this.flush(), BATCH_MS);
      },
    };
  }

  flush(): Promise<void> {
    return (this.writing = this.writing.then(async () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      const batch = [...this.deltas.splice(0), ...this.progress.splice(0)];
      if (batch.length === 0) return;
      // Text with a gap in it would be wrong, so it is kept for the next batch.
      await this.write(batch).catch(() => {
        this.deltas = [...batch.filter(({ event }) => event.type !== 'progress'), ...this.deltas];
      });
    }));
  }

  private addDelta(event: LiveEvent): void {
    const at = this.conversation.length;
    const last = this.deltas.at(-1);
    const kindOf = (delta: LiveEvent): string => (delta.type === 'arguments' ? `call ${delta.id}` : delta.type);
    if (last?.at === at && kindOf(last.event) === kindOf(event) && 'text' in last.event && 'text' in event) {
      last.event.text += event.text;
    } else this.deltas.push({ at, event });
  }

  private addProgress(event: Extract<LiveEvent, { type: 'progress' }>): void {
    try {
      this.progress.push({ at: this.conversation.length, event: { ...event, data: toJsonValue(event.data) } });
    } catch (error) {
      process.emitWarning(`toolwright dropped a progress event that cannot be JSON: ${(error as Error).message}`);
    }
    if (this.progress.length > MAX_PROGRESS) this.progress.shift();
  }
}
