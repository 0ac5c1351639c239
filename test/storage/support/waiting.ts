import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Polls until the condition holds, for at most 40 seconds. */
export async function until(condition: () => unknown) {
  const deadline = performance.now() + 40_000;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`This never held: ${condition}`);
    await sleep(10);
  }
}

export function isPendingAfter(milliseconds: number, promise: Promise<unknown>) {
  return Promise.race([promise.then(() => false), sleep(milliseconds, true)]);
}

/** The same promise, with a flag that shows whether it has settled yet. */
export function track<Value>(promise: Promise<Value>) {
  const tracked = Object.assign(promise, { isSettled: false });
  const settle = () => (tracked.isSettled = true);
  promise.then(settle, settle);
  return tracked;
}
