import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Backlog, toJsonValue } from '../agent/steps';
import type { Conversation, Listener, LiveEvent, PlacedEvent } from '../agent/steps';

const BATCH_MS = 25;
const BATCH_LENGTH = 1000;
/** A write that fails this often although the database answers is left to the next flush. */
const TRIES = 5;

/** Its key makes it safe to write twice. */
export interface Batch {
  key: string;
  events: PlacedEvent[];
}

/** Writes a run's text and progress in batches, each once and in order. A failure to do so never fails the run. */
export class LiveEvents {
  private readonly waiting = new Backlog<PlacedEvent>(({ event }) => event.type === 'progress');
  /** It may have been written already, so it is sent again as it is. */
  private unconfirmed?: Batch;
  private timer?: NodeJS.Timeout;
  private writing = Promise.resolve();

  /** @param write Rejects only once the database can be reached. */
  constructor(
    private readonly conversation: Conversation,
    private readonly write: (batch: Batch) => Promise<void>,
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
      // What comes meanwhile is left to its own timer, or a busy tool could hold up every record.
      for (let due = this.waiting.length; due > 0 || this.unconfirmed;) {
        if (!this.unconfirmed) {
          this.unconfirmed = { key: randomUUID(), events: this.waiting.take(BATCH_LENGTH) };
          due -= BATCH_LENGTH;
        }
        if (!(await this.send(this.unconfirmed))) return;
        this.unconfirmed = undefined;
      }
    }));
  }

  private async send(batch: Batch): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        await this.write(batch);
        return true;
      } catch (error) {
        if (tries < TRIES) await sleep(BATCH_MS * 2 ** tries);
        else return (process.emitWarning(`toolwright cannot write a run's events: ${(error as Error).message}`), false);
      }
    }
  }

  private addDelta(event: LiveEvent): void {
    const at = this.conversation.length;
    const last = this.waiting.last;
    const kindOf = (delta: LiveEvent): string => (delta.type === 'arguments' ? `call ${delta.id}` : delta.type);
    if (last?.at === at && kindOf(last.event) === kindOf(event) && 'text' in last.event && 'text' in event) {
      last.event.text += event.text;
    } else this.waiting.push({ at, event });
  }

  private addProgress(event: Extract<LiveEvent, { type: 'progress' }>): void {
    try {
      this.waiting.push({ at: this.conversation.length, event: { ...event, data: toJsonValue(event.data) } });
    } catch (error) {
      process.emitWarning(`toolwright dropped a progress event that cannot be JSON: ${(error as Error).message}`);
    }
  }
}
