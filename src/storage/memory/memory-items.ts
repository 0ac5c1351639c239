import type { Namespace } from '../../runtime/store';
import { slicePage } from '../input';
import type { Page } from '../input';
import { fieldsOf } from '../store/fields';
import type { Fields } from '../store/fields';
import { holds } from '../store/filter';
import { rarity, SCORE_SCALE, termWeights } from '../store/full-text';
import type { ItemRow, ItemTable, NewItem, Selection } from '../store/item-table';
import { now, SWEEP_MS } from '../time';

interface Entry {
  row: ItemRow;
  expiresAt: number;
  /** These two are worked out by the first search that needs them. */
  fields?: Fields;
  weights?: Map<string, number>;
}

export class MemoryItems implements ItemTable {
  private readonly entries = new Map<string, Entry>();
  private sweeper?: NodeJS.Timeout;

  async get(path: string): Promise<ItemRow | undefined> {
    return this.live(path);
  }

  async put(item: NewItem, ttlMs = Infinity): Promise<void> {
    const updatedAt = now();
    const createdAt = this.live(item.path)?.createdAt ?? updatedAt;
    this.entries.set(item.path, { row: { ...item, createdAt, updatedAt }, expiresAt: updatedAt + ttlMs });
    if (ttlMs < Infinity) this.sweepLater();
  }

  async delete(path: string): Promise<void> {
    this.entries.delete(path);
  }

  async select(selection: Selection, page: Page): Promise<ItemRow[]> {
    return slicePage(this.matching(selection), page).map(({ row }) => row);
  }

  async rank(selection: Selection, terms: string[], page: Page): Promise<ItemRow[]> {
    const found = this.matching(selection)
      .map((entry) => ({ row: entry.row, weights: (entry.weights ??= termWeights(JSON.parse(entry.row.value))) }))
      .filter(({ weights }) => terms.some((term) => weights.has(term)));
    const rarities = terms.map((term) => rarity(found.length, found.filter(({ weights }) => weights.has(term)).length));
    const rows = found.map(({ row, weights }) => {
      const points = terms.map((term, index) => (weights.has(term) ? weights.get(term)! * rarities[index] : 0));
      return { ...row, score: points.reduce((sum, point) => sum + point) / SCORE_SCALE };
    });
    rows.sort((a, b) => b.score - a.score);
    return slicePage(rows, page);
  }

  async namespaces(prefix: Namespace, page: Page): Promise<string[]> {
    return slicePage([...new Set(this.matching({ prefix, conditions: [] }).map(({ row }) => row.namespace))], page);
  }

  async saveVector({ path, value, vector }: ItemRow): Promise<void> {
    const row = this.live(path);
    if (row?.value === value) row.vector = vector;
  }

  private live(path: string): ItemRow | undefined {
    const entry = this.entries.get(path);
    return entry && entry.expiresAt > now() ? entry.row : undefined;
  }

  private matching({ prefix, conditions, after = '' }: Selection): Entry[] {
    const opening = JSON.stringify(prefix).slice(0, -1);
    const time = now();
    return [...this.entries.values()]
      .filter(({ row, expiresAt }) => row.namespace.startsWith(opening) && row.path > after && expiresAt > time)
      .filter((entry) =>
        conditions.every((test) => holds(test, (entry.fields ??= fieldsOf(JSON.parse(entry.row.value))))),
      )
      .sort((a, b) => (a.row.path < b.row.path ? -1 : 1));
  }

  /** The timer runs only while an item is due to expire, so that a store that nobody uses can be collected. */
  private sweepLater(): void {
    this.sweeper ??= setTimeout(() => {
      this.sweeper = undefined;
      const time = now();
      for (const [path, { expiresAt }] of this.entries) {
        if (expiresAt <= time) this.entries.delete(path);
        else if (expiresAt < Infinity) this.sweepLater();
      }
    }, SWEEP_MS).unref();
  }
}
