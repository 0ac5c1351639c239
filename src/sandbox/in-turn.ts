import { untilAborted } from '../async/abort';
import type { KeyedSemaphore } from '../async/keyed-semaphore';
import { ToolException } from '../errors';

const MAX_WAITING = 1000;

/** Does a call's work in its turn. The call leaves the line when its signal fires, and a flood is refused. */
export async function inTurn<Value>(
  line: KeyedSemaphore,
  { signal, key }: { signal: AbortSignal | undefined; key?: string },
  work: () => Promise<Value>,
): Promise<Value> {
  if (line.waiting(key) >= MAX_WAITING) throw new ToolException('Too many calls are waiting. Try again later.');
  const ticket = line.enter(key);
  try {
    if (ticket.turn) await untilAborted(ticket.turn, signal);
    signal?.throwIfAborted();
    return await work();
  } finally {
    ticket.leave();
  }
}
