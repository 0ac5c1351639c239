import { onAbort, untilAborted } from '../../async/abort';
import { KeyedSemaphore } from '../../async/keyed-semaphore';
import type { Ticket } from '../../async/keyed-semaphore';
import { ThreadBusyError } from '../../errors';
import type { Locks } from '../../runtime/locks';
import { storageClosed } from '../input';
import type { ThreadsOptions } from '../options';
import { bounded, sortable } from '../paths';
import { pause } from '../time';
import { Lease, Moment } from './lease';
import type { Claim, ThreadTable } from './thread-table';

const MAX_WAITING = 100;
const LONGEST_WAIT_MS = 300_000;
const SHORTEST_POLL_MS = 5;
const LONGEST_POLL_MS = 200;
const CANCEL_POLL_MS = 500;
/** A lock is the lease on a thread that never gets a record. No other path starts with this. */
const LOCK_MARK = '!';

type Wanted = Omit<Claim, 'token' | 'leaseMs'>;

/** The leases that one process holds or waits for, on threads and on locks. */
export class Leases {
  readonly locks: Locks = {
    acquire: (key, signal) =>
      this.acquire({ path: LOCK_MARK + bounded(sortable(key)), scope: '[]', id: '""', owner: null }, signal),
  };
  private readonly leaseMs: number;
  /** Keeps the order of arrival, so that only the first in a line asks the database. */
  private readonly lines = new KeyedSemaphore();
  private readonly held = new Map<Lease, string>();
  private readonly waits = new Map<AbortController, { path: string; granted: Promise<unknown> }>();
  private readonly waitingAt = new Map<string, number>();
  private state: 'open' | 'closing' | 'closed' = 'open';
  private isWatching = false;
  private whenIdle: (() => void)[] = [];

  constructor(
    private readonly table: ThreadTable,
    { leaseMs = 10_000 }: ThreadsOptions,
  ) {
    this.leaseMs = leaseMs;
  }

  async acquire(wanted: Wanted, signal: AbortSignal | undefined): Promise<Lease> {
    const { path, owner } = wanted;
    signal?.throwIfAborted();
    if (this.refuses(path)) throw storageClosed();
    const isLimited = owner === null && !isLock(path);
    if (isLimited && (this.waitingAt.get(path) ?? 0) >= MAX_WAITING) {
      throw new ThreadBusyError(`The thread is busy: ${MAX_WAITING} runs wait for it already. Try again later.`);
    }
    const wait = new AbortController();
    const giveUp = (): void =>
      wait.abort(new ThreadBusyError('The thread is busy: the run waited 5 minutes for its turn. Try again later.'));
    const timer = isLimited ? setTimeout(giveUp, LONGEST_WAIT_MS).unref() : undefined;
    const stopListening = signal && onAbort(signal, () => wait.abort(signal.reason));
    const claim = { ...wanted, token: crypto.randomUUID(), leaseMs: this.leaseMs };
    const granted = this.waitFor(claim, wait.signal).finally(() => this.waits.delete(wait));
    this.waits.set(wait, { path, granted });
    this.countWaiting(path, 1);
    try {
      return await untilAborted(granted, wait.signal);
    } catch (error) {
      // The lease may have been granted in the moment of the abort.
      granted.then((lease) => lease.close()).catch(() => {});
      throw error;
    } finally {
      this.countWaiting(path, -1);
      clearTimeout(timer);
      stopListening?.();
    }
  }

  heldOn(path: string): Lease[] {
    return [...this.held].filter(([, heldPath]) => heldPath === path).map(([lease]) => lease);
  }

  async cancel(path: string): Promise<boolean> {
    const marked = await this.table.cancel(path);
    if (!marked) return false;
    this.tellCancelled([marked.token]);
    const since = new Moment();
    let lease: typeof marked | undefined = marked;
    while (lease?.token === marked.token && lease.remainingMs > 0) {
      await pause(pollMs(since));
      lease = await this.table.lease(path);
    }
    return marked.remainingMs > 0;
  }

  /** Refuses new runs, gives the holders this long to finish, and then takes their leases from them. */
  async close(timeoutMs: number): Promise<void> {
    if (this.state === 'open') this.enterState('closing');
    let timer: NodeJS.Timeout | undefined;
    if (this.held.size > 0) {
      await new Promise<void>((resolve) => {
        this.whenIdle.push(resolve);
        timer = setTimeout(resolve, timeoutMs);
      });
    }
    clearTimeout(timer);
    this.enterState('closed');
    const waits = [...this.waits.values()].map(({ granted }) => granted);
    await Promise.allSettled([...waits, ...[...this.held.keys()].map((lease) => lease.close())]);
  }

  /** A method under way may need a lock to finish. */
  private refuses(path: string): boolean {
    return this.state === 'closed' || (this.state === 'closing' && !isLock(path));
  }

  private enterState(state: 'closing' | 'closed'): void {
    this.state = state;
    for (const [wait, { path }] of this.waits) if (this.refuses(path)) wait.abort(storageClosed());
  }

  private countWaiting(path: string, change: number): void {
    const count = (this.waitingAt.get(path) ?? 0) + change;
    if (count > 0) this.waitingAt.set(path, count);
    else this.waitingAt.delete(path);
  }

  private async waitFor(claim: Claim, signal: AbortSignal): Promise<Lease> {
    const ticket = this.lines.enter(claim.path);
    const arrived = new Moment();
    let first: Moment | undefined;
    try {
      if (claim.owner === null && ticket.turn) await untilAborted(ticket.turn, signal);
      for (;;) {
        const asked = new Moment();
        const joined = claim.owner === null ? undefined : await this.table.join(claim);
        let token = joined?.token;
        if (!token && !ticket.turn) {
          first ??= asked;
          if (await this.table.take(claim)) token = claim.token;
          else await this.table.reserve(claim, first.ageMs);
        }
        if (token) {
          // Whoever joins a lease no longer needs the turn that it reserved.
          if (first && token !== claim.token) await this.table.release(claim);
          signal.throwIfAborted();
          const lease = this.hold({ ...claim, token }, asked, ticket);
          if (joined?.cancelledToken === token) lease.cancel();
          return lease;
        }
        const paused = pause(pollMs(first ?? arrived));
        await untilAborted(ticket.turn ? Promise.race([paused, ticket.turn]) : paused, signal);
      }
    } catch (error) {
      if (first && signal.aborted) await this.table.release(claim).catch(() => {});
      ticket.leave();
      throw error;
    }
  }

  private hold(claim: Claim, asked: Moment, ticket: Ticket): Lease {
    const onEnd = (): void => {
      this.held.delete(lease);
      ticket.leave();
      if (this.held.size === 0) for (const resolve of this.whenIdle.splice(0)) resolve();
    };
    const isClosing = (): boolean => this.state !== 'open';
    const lease = new Lease(this.table, { ...claim, asked, isLock: isLock(claim.path), isClosing, onEnd });
    this.held.set(lease, claim.path);
    // A shared lease can be released by any of its holders, so only the database knows when the next turn comes.
    if (claim.owner !== null) ticket.leave();
    if (this.table.cancelledTokens && !this.isWatching && !isLock(claim.path)) this.watchForCancels();
    return lease;
  }

  /** One query serves all the leases of the process. One that fails is made up for by the next. */
  private watchForCancels(): void {
    this.isWatching = true;
    setTimeout(async () => {
      if (this.held.size === 0) return void (this.isWatching = false);
      this.tellCancelled(await this.table.cancelledTokens!().catch(() => []));
      this.watchForCancels();
    }, CANCEL_POLL_MS).unref();
  }

  private tellCancelled(tokens: string[]): void {
    if (tokens.length === 0) return;
    const cancelled = new Set(tokens);
    for (const lease of this.held.keys()) if (cancelled.has(lease.token)) lease.cancel();
  }
}

function isLock(path: string): boolean {
  return path.startsWith(LOCK_MARK);
}

/** The delay in noticing a free thread stays a small part of the wait. */
function pollMs(since: Moment): number {
  return Math.min(SHORTEST_POLL_MS + since.ageMs / 20, LONGEST_POLL_MS);
}
