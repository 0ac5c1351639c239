/** A key that this process holds. It renews itself until it is released. */
export interface HeldLock {
  /** Fires once another process may have taken the key. */
  readonly lost: AbortSignal;
  /** Resolves if the key is still held, and rejects if not. */
  confirm(): Promise<void>;
  /** Never rejects. */
  release(): Promise<void>;
}

/** Keys that one process at a time may hold, among all that share a database. */
export interface Locks {
  /** Waits for the key, until the signal fires. */
  acquire(key: string, signal: AbortSignal): Promise<HeldLock>;
}
