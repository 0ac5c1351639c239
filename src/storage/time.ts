/** How often expired items are removed. */
export const SWEEP_MS = 60_000;

let latest = 0;

/** `Date.now()`, with a fraction that keeps the writes of one millisecond in order. */
export function now(): number {
  const clock = Date.now();
  latest = Math.floor(latest) === clock ? latest + 0.001 : clock;
  return latest;
}

/** Waits for about this long. The jitter keeps processes that compete from falling into step. */
export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds * (0.75 + Math.random() / 2)));
}
