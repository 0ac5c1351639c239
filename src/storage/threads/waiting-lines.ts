export interface Place {
  isFirst: boolean;
  /** Resolves when all who came earlier have left. */
  turn: Promise<void>;
  /** May be called more than once. */
  exit(): void;
}

/** Keeps a process's runs on each thread in order of arrival, so that only the first of them asks the database. */
export class WaitingLines {
  private readonly lines = new Map<string, Set<() => void>>();

  enter(path: string): Place {
    const line = this.lines.get(path) ?? new Set();
    this.lines.set(path, line);
    let resolve: () => void;
    const call = (): void => {
      place.isFirst = true;
      resolve();
    };
    const place: Place = {
      isFirst: false,
      turn: new Promise((resolveTurn) => (resolve = resolveTurn)),
      exit: () => {
        if (!line.delete(call)) return;
        const [callNext] = line;
        if (callNext) callNext();
        else this.lines.delete(path);
      },
    };
    if (line.add(call).size === 1) call();
    return place;
  }
}
