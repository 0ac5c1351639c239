/** Given a longer delay, a timer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** How long a shutdown waits by default for the work under way. */
export const DRAIN_MS = 30_000;
