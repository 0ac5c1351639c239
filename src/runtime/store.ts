import type { Locks } from './locks';

/** A path of any strings, such as `['users', userId]`. It matches by whole segments. */
export type Namespace = readonly string[];

export interface StoreItem<Value = unknown> {
  namespace: string[];
  key: string;
  value: Value;
  createdAt: Date;
  updatedAt: Date;
  /** In a search with a `query`: how well the item matches. Higher is better. */
  score?: number;
}

export interface PutOptions {
  /** The item is gone this long after it was put. Default: it stays. */
  ttlMs?: number;
}

export interface PageOptions {
  /** Default: 100. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
}

export interface SearchOptions extends PageOptions {
  /** Words to look for, or a meaning when the store has an embedding function. The best match comes first. */
  query?: string;
  /** Fields that the value must have: `{ kind: 'note', stars: { $gte: 4 } }`. */
  filter?: Record<string, unknown>;
}

/** Turns texts into vectors, one for each and in the same order. */
export type Embed = (texts: string[]) => Promise<number[][]>;

/** Memory that outlives a conversation. Values are JSON, and are copied in and out. */
export interface Store {
  /** @internal Present if other processes can share the back end. */
  readonly locks?: Locks;
  get<Value = unknown>(namespace: Namespace, key: string): Promise<StoreItem<Value> | null>;
  put(namespace: Namespace, key: string, value: unknown, options?: PutOptions): Promise<void>;
  delete(namespace: Namespace, key: string): Promise<void>;
  /** The items in a namespace and in those below it. */
  search<Value = unknown>(prefix: Namespace, options?: SearchOptions): Promise<StoreItem<Value>[]>;
  /** The namespaces that hold an item. */
  listNamespaces(options?: PageOptions & { prefix?: Namespace }): Promise<string[][]>;
}
