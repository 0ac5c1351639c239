import type { Effect } from './effects';
import type { Compaction, EntryOf, Withheld } from './records';

const NO_COMPACTION: Compaction = { droppedBefore: 0, clearedBefore: 0 };
export const NONE_WITHHELD: Withheld = { media: [], text: [], notesBefore: 0 };
/** Most conversations never add to these maps, so all start from one, and a change makes a copy. */
const EMPTY = new Map<string, never>();

/** What the log says about how models are shown a conversation. */
export class Sight {
  compaction = NO_COMPACTION;
  /** By model: the most tokens that a request may have, by our own count, and what its provider refuses. */
  limits: ReadonlyMap<string, number> = EMPTY;
  withheld: ReadonlyMap<string, Withheld> = EMPTY;
  /** What the calls of rewound messages did, and the place at which those stood. */
  readonly rewinds: { at: number; effects: Effect[] }[] = [];
  /** The tools that tool search has loaded, each with the number of the record that last asked for it. */
  loadedTools: ReadonlyMap<string, number> = EMPTY;

  apply(entry: EntryOf<'compaction' | 'limit' | 'withhold' | 'tools'>, position: number): void {
    if (entry.type === 'compaction') this.compaction = entry;
    else if (entry.type === 'limit') this.limits = new Map(this.limits).set(entry.model, entry.tokens);
    else if (entry.type === 'withhold') this.withheld = new Map(this.withheld).set(entry.model, entry);
    else this.loadedTools = new Map([...this.loadedTools, ...entry.names.map((name) => [name, position] as const)]);
  }

  /** Forgets all that concerns the messages from `length` on, whose places new messages will take. */
  truncate(length: number, compaction = this.compaction): void {
    const within = (place: number): number => Math.min(place, length);
    const { droppedBefore, clearedBefore, cut, cutRequest } = compaction;
    this.compaction = {
      ...compaction,
      droppedBefore: within(droppedBefore),
      clearedBefore: within(clearedBefore),
      cut: cut && { ...cut, before: within(cut.before) },
      cutRequest: cutRequest && { ...cutRequest, before: within(cutRequest.before) },
    };
    const kept = (places: number[]): number[] => places.filter((place) => place < length);
    for (const [model, { media, text, notesBefore }] of this.withheld) {
      const rest = { media: kept(media), text: kept(text), notesBefore: within(notesBefore) };
      this.withheld = new Map(this.withheld).set(model, rest);
    }
    for (const rewind of this.rewinds) rewind.at = within(rewind.at);
  }
}
