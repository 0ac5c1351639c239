const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` when the signal fires, and returns the function that cancels this.
 * All listeners of a signal share one event listener, so that any number of runs can share the signal without a warning.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) {
    listener();
    return () => {};
  }
  const set = listeners.get(signal) ?? listenTo(signal);
  set.add(listener);
  return () => set.delete(listener);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const set = new Set<() => void>();
  listeners.set(signal, set);
  signal.addEventListener('abort', () => set.forEach((listener) => listener()), { once: true });
  return set;
}

/** Settles as `work` does, or rejects as soon as the signal fires, whether or not the work takes notice. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = onAbort(signal, () => reject(signal.reason));
    Promise.resolve(work).then(resolve, reject).finally(stop);
  });
}

/** How long aborted work may take to write down what it leaves open, before its caller stops waiting for it. */
const GRACE_MS = 500;

/** Like `untilAborted`, but the work has a moment to end by itself first. */
export function withinGrace<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = onAbort(signal, () => void setTimeout(reject, GRACE_MS, signal.reason).unref());
    work.then(resolve, reject).finally(stop);
  });
}
