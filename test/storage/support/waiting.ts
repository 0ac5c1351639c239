import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until the condition holds, for at most 40 seconds. */
export async function until(condition: () => unknown) {
  const deadline = performance.now() + 40_000;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`This never held: ${condition}`);
    await sleep(10);
  }
}

/** The same promise, with a flag that shows whether it has settled yet. */
export function track<Value>(promise: Promise<Value>) {
  const tracked = Object.assign(promise, { isSettled: false });
  const settle = () => (tracked.isSettled = true);
  promise.then(settle, settle);
  return tracked;
}

/** Waits until the clock shows a time that is so much later than now, for what must come after an expiry or a timestamp. */
export function clockPasses(milliseconds: number) {
  const time = Date.now() + milliseconds;
  return until(() => Date.now() > time);
}
