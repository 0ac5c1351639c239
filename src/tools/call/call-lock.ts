import { onAbort } from '../../async/abort';
import { KeyedSemaphore } from '../../async/keyed-semaphore';
import type { Ticket } from '../../async/keyed-semaphore';
import type { HeldLock } from '../../runtime/locks';
import type { Environment } from '../environment';

/** One line for each key in the process, whatever the tool or agent. */
const lines = new KeyedSemaphore();

/** A call's hold on a key: its turn in this process, and then a lease in the database, if there is one. */
export class CallLock {
  /** The method's work. After a time-out or an abort it may still go on, and keeps the lock until it settles. */
  readonly work: unknown[] = [];
  private readonly ticket: Ticket;
  private lease?: Promise<HeldLock>;
  /** The line in which the calls inside this one take turns at the key. */
  private inner?: KeyedSemaphore;
  private isReleased = false;

  constructor(
    readonly key: string,
    private readonly environment: Environment,
  ) {
    this.ticket = (environment.inheritedLocks?.get(key) ?? lines).enter(key);
  }

  async acquire(signal: AbortSignal, onLost: () => void): Promise<void> {
    const { locks, inheritedLocks } = this.environment;
    await this.ticket.turn;
    if (!locks || inheritedLocks?.has(this.key) || this.isReleased) return;
    this.lease = locks.acquire(this.key, signal);
    onAbort((await this.lease).lost, onLost);
  }

  /** Rejects if another process may have the key by now. */
  async confirm(): Promise<void> {
    await (await this.lease)?.confirm();
  }

  /** What the calls inside this one find held. */
  inherited(): ReadonlyMap<string, KeyedSemaphore> {
    return new Map(this.environment.inheritedLocks).set(this.key, (this.inner ??= new KeyedSemaphore()));
  }

  release(): void {
    this.isReleased = true;
    void Promise.allSettled(this.work)
      // An inner method that has timed out may outlive the outer one.
      .then(() => this.inner?.enter(this.key).turn)
      .then(async () => (await this.lease)?.release())
      .then(this.ticket.leave, this.ticket.leave);
  }
}
