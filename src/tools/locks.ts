const lastInLine = new Map<string, Promise<void>>();

export interface LockTicket {
  /** Resolves when all who came before have left. Absent if there are none. */
  turn: Promise<void> | undefined;
  /** Gives up the lock, or the place in its line. */
  leave(): void;
}

/** Joins the line for a key. There is one line for each key in the process, whatever the tool or agent. */
export function enterLock(key: string): LockTicket {
  const turn = lastInLine.get(key);
  let leave!: () => void;
  const left = new Promise<void>((resolve) => (leave = resolve));
  const done = (turn ? turn.then(() => left) : left).then(() => {
    if (lastInLine.get(key) === done) lastInLine.delete(key);
  });
  lastInLine.set(key, done);
  return { turn, leave };
}
