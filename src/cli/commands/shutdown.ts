import { setTimeout } from 'node:timers/promises';

const CLOSING_MS = 5000;

/** Resolves on Ctrl-C or SIGTERM. Call it before saying that a server is up, so that no signal comes too early. */
export function stopSignal(): Promise<void> {
  // Not `once`: Ctrl-C arrives twice, from the terminal and from main.ts.
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

/** Closes things in order, but does not wait long for a tool that ignores its signal. */
export async function closeAll(...things: ({ close(): Promise<void> } | undefined)[]): Promise<void> {
  for (const thing of things) await Promise.race([thing?.close(), setTimeout(CLOSING_MS)]);
}
