/** A place in a line. */
export interface Ticket {
  /** Resolves when it is this ticket's turn. Absent from then on. */
  turn?: Promise<void>;
  /** Gives up the turn, or the place in the line. It may be called more than once. */
  leave(): void;
}

interface Line {
  holders: Set<Ticket>;
  waiting: Map<Ticket, () => void>;
}

/** Admits `capacity` holders for each key, in order of arrival. A key that nobody holds costs nothing. */
export class KeyedSemaphore {
  private readonly lines = new Map<string, Line>();

  constructor(private readonly capacity = 1) {}

  /** How many wait for their turn. */
  waiting(key = ''): number {
    return this.lines.get(key)?.waiting.size ?? 0;
  }

  enter(key = ''): Ticket {
    const line: Line = this.lines.get(key) ?? { holders: new Set(), waiting: new Map() };
    this.lines.set(key, line);
    const ticket: Ticket = { leave: () => this.leave(key, line, ticket) };
    if (line.holders.size < this.capacity) line.holders.add(ticket);
    else ticket.turn = new Promise((admit) => line.waiting.set(ticket, admit));
    return ticket;
  }

  /** Does the work in its turn. */
  async run<Value>(work: () => Promise<Value>, key = ''): Promise<Value> {
    const ticket = this.enter(key);
    try {
      if (ticket.turn) await ticket.turn;
      return await work();
    } finally {
      ticket.leave();
    }
  }

  private leave(key: string, { holders, waiting }: Line, ticket: Ticket): void {
    if (waiting.delete(ticket) || !holders.delete(ticket)) return;
    for (const [next, admit] of waiting) {
      waiting.delete(next);
      holders.add(next);
      next.turn = undefined;
      return admit();
    }
    if (holders.size === 0) this.lines.delete(key);
  }
}
