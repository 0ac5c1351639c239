import type { Namespace } from '../../runtime/store';
import type { Page } from '../input';
import type { Condition } from './filter';

/** An item as it is kept. `namespace`, `key` and `value` are JSON text. */
export interface ItemRow {
  path: string;
  namespace: string;
  key: string;
  value: string;
  vector: string | null;
  createdAt: number;
  updatedAt: number;
  score?: number;
}

export type NewItem = Omit<ItemRow, 'createdAt' | 'updatedAt' | 'score'>;

export interface Selection {
  prefix: Namespace;
  conditions: Condition[];
  /** Only the paths after this one. */
  after?: string;
}

/** What a back end does for a store. No method sees an expired item. */
export interface ItemTable {
  get(path: string): Promise<ItemRow | undefined>;
  put(item: NewItem, ttlMs: number | undefined): Promise<void>;
  delete(path: string): Promise<void>;
  /** In order of path. */
  select(selection: Selection, page: Page): Promise<ItemRow[]>;
  /** The items that hold any of the terms, by score and then by path. `full-text.ts` defines the score. */
  rank(selection: Selection, terms: string[], page: Page): Promise<ItemRow[]>;
  /** As JSON text, in order of path. */
  namespaces(prefix: Namespace, page: Page): Promise<string[]>;
  /** Saves the item's vector, unless its value has changed meanwhile. */
  saveVector(item: ItemRow): Promise<void>;
}
