import { StorageError } from '../../errors';
import { checkOptions } from '../../options/check-options';
import type { Rule } from '../../options/check-options';
import type { Locks } from '../../runtime/locks';
import type { Namespace, PageOptions, PutOptions, SearchOptions, Store, StoreItem } from '../../runtime/store';
import { pageOf, toJson } from '../input';
import type { Page } from '../input';
import type { StoreOptions } from '../options';
import { checkSegments, checkString, pathOf } from '../paths';
import type { ItemRow, ItemTable, Selection } from './item-table';
import type { MeaningSearch } from './meaning';

// The main entry loads this file, and only a search needs these.
const filters = (): typeof import('./filter') => require('./filter');
const fullText = (): typeof import('./full-text') => require('./full-text');
const meaning = (): typeof import('./meaning') => require('./meaning');

const MAX_VALUE_BYTES = 8 * 1024 * 1024;
/** No timer waits for an expiry, so it may lie further off than other durations. */
const LIFETIME: Rule = [
  (value) => typeof value === 'number' && value > 0 && value <= Number.MAX_SAFE_INTEGER,
  'a number of milliseconds above 0',
];

/** The store of every back end: all that does not depend on where the rows are. */
export class TableStore implements Store {
  /** @internal */
  readonly locks?: Locks;
  readonly #table: ItemTable;
  readonly #meaning?: MeaningSearch;

  constructor(table: ItemTable, { embed }: StoreOptions, locks?: Locks) {
    this.locks = locks;
    this.#table = table;
    this.#meaning = embed && new (meaning().MeaningSearch)(table, embed);
  }

  async get<Value = unknown>(namespace: Namespace, key: string): Promise<StoreItem<Value> | null> {
    const row = await this.#table.get(itemPath(namespace, key));
    return row ? toItem(row) : null;
  }

  async put(namespace: Namespace, key: string, value: unknown, options: PutOptions = {}): Promise<void> {
    const path = itemPath(namespace, key);
    checkOptions('store.put', options, { ttlMs: LIFETIME });
    const { ttlMs } = options;
    const json = toJson(value, 'value');
    if (Buffer.byteLength(json) > MAX_VALUE_BYTES) throw new StorageError('A value may take at most 8 MiB as JSON.');
    const item = { path, namespace: JSON.stringify(namespace), key: JSON.stringify(key), value: json };
    await this.#table.put({ ...item, vector: this.#meaning ? await this.#meaning.vectorOf(json) : null }, ttlMs);
  }

  async delete(namespace: Namespace, key: string): Promise<void> {
    await this.#table.delete(itemPath(namespace, key));
  }

  async search<Value = unknown>(prefix: Namespace, options: SearchOptions = {}): Promise<StoreItem<Value>[]> {
    const query = options.query ?? '';
    checkSegments(prefix, 'prefix');
    checkString(query, 'query');
    const rows = await this.#find(
      { prefix, conditions: filters().parseFilter(options.filter) },
      query,
      pageOf('store.search', options),
    );
    return rows.map((row) => toItem<Value>(row));
  }

  async listNamespaces({ prefix = [], ...page }: PageOptions & { prefix?: Namespace } = {}): Promise<string[][]> {
    checkSegments(prefix, 'prefix');
    const namespaces = await this.#table.namespaces(prefix, pageOf('store.listNamespaces', page));
    return namespaces.map((namespace) => JSON.parse(namespace));
  }

  async #find(selection: Selection, query: string, page: Page): Promise<ItemRow[]> {
    if (!query.trim()) return this.#table.select(selection, page);
    if (this.#meaning) return this.#meaning.rank(selection, query, page);
    const terms = fullText().queryTerms(query);
    return terms.length > 0 ? this.#table.rank(selection, terms, page) : [];
  }
}

function itemPath(namespace: Namespace, key: string): string {
  checkSegments(namespace, 'namespace');
  checkString(key, 'key');
  return pathOf(namespace, key);
}

function toItem<Value>(row: ItemRow): StoreItem<Value> {
  return {
    namespace: JSON.parse(row.namespace),
    key: JSON.parse(row.key),
    value: JSON.parse(row.value),
    createdAt: new Date(row.createdAt),
    updatedAt: new Date(row.updatedAt),
    ...(row.score !== undefined && { score: row.score }),
  };
}
