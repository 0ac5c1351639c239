import { UsageError } from '../errors';
import { refuseAsync } from '../options/refuse-async';
import type { Namespace, Store, StoreItem } from './store';

/** Puts threads and `runtime.store` under a tenant or a user: `(context) => [context.tenantId]`. */
export type Scope<Context = Record<string, unknown>> = (context: Readonly<Context>) => readonly string[];

export function scopeOf(scope: Scope | undefined, context: Readonly<Record<string, unknown>>): readonly string[] {
  if (!scope) return [];
  const parts: unknown = scope(context);
  refuseAsync(parts, '`scope`');
  if (!Array.isArray(parts) || parts.length === 0) {
    throw new UsageError('`scope` must return a list of one or more strings, such as [context.tenantId].');
  }
  const missing = [...parts].findIndex((part) => typeof part !== 'string' || part.trim() === '');
  if (missing >= 0) {
    throw new UsageError(
      `Part ${missing + 1} of the scope is empty, missing or not a string. Pass the context that \`scope\` reads.`,
    );
  }
  return [...parts];
}

/** The part of a store under `scope`. Namespaces go in and come out without it. */
export function scopedStore(store: Store, scope: readonly string[]): Store {
  if (scope.length === 0) return store;
  const inside = (namespace: Namespace): Namespace => {
    if (!Array.isArray(namespace)) throw new UsageError("A namespace is a list of strings, such as ['notes'].");
    return [...scope, ...namespace];
  };
  const outside = <Value>(item: StoreItem<Value>): StoreItem<Value> => ({
    ...item,
    namespace: item.namespace.slice(scope.length),
  });
  return {
    async get<Value>(namespace: Namespace, key: string): Promise<StoreItem<Value> | null> {
      const item = await store.get<Value>(inside(namespace), key);
      return item && outside(item);
    },
    put: async (namespace, key, value, options) => store.put(inside(namespace), key, value, options),
    delete: async (namespace, key) => store.delete(inside(namespace), key),
    search: async <Value>(...[prefix, options]: Parameters<Store['search']>) =>
      (await store.search<Value>(inside(prefix), options)).map(outside),
    async listNamespaces(options = {}): Promise<string[][]> {
      const namespaces = await store.listNamespaces({ ...options, prefix: inside(options.prefix ?? []) });
      return namespaces.map((namespace) => namespace.slice(scope.length));
    },
  };
}
