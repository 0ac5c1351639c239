import { randomUUID } from 'node:crypto';
import type { ErrorPolicy } from '../decorators/tool-options';
import type { Class } from '../decorators/value-options';
import { UsageError } from '../errors';
import { untilAborted } from '../async/abort';
import type { Approve } from '../messages/approval';
import { notify } from '../messages/events';
import type { AgentEvent, Callback } from '../messages/events';
import { readOnlyContext } from '../json/frozen-copy';
import type { Middleware } from '../runtime/middleware';
import { scopedStore, scopeOf } from '../runtime/scope';
import type { Scope } from '../runtime/scope';
import type { Store } from '../runtime/store';
import type { ReadonlyState, RunConfig } from '../runtime/tool-runtime';
import { checkContext } from '../schema';
import { resolverOf } from '../container/container';
import type { ServiceContainer } from '../container/container';

/** What holds for every call of a registry's tools, on every route. */
export interface RegistryOptions<Context = Record<string, unknown>> {
  /** Where toolkits and middleware that are given as classes come from. Default: typedi's `Container`. */
  container?: ServiceContainer;
  /** A class-validator DTO. A context that does not fit it fails before anything runs. */
  contextSchema?: Class<Context>;
  /** What `runtime.store` reaches. */
  store?: Store;
  /** Puts threads and `runtime.store` under a tenant or a user: `(context) => [context.tenantId]`. */
  scope?: Scope<Context>;
  /** Objects, or classes that the container resolves. */
  middleware?: readonly (Middleware | Class<Middleware>)[];
  /** Hands errors that no tool handles to the model. `false` throws on bad calls too. Default: only bad calls. */
  handleToolErrors?: ErrorPolicy;
}

/** What every route takes: an agent, a `ToolNode` and a single tool. */
export interface CallOptions<Context = object, State = Record<string, unknown>> {
  /** Who is asking, and anything else that tools need. It is never sent to the model. */
  context?: Context;
  /** Values for the state. They replace what it holds, without going through reducers. */
  state?:
    | Partial<State>
    | (Partial<State> & Record<string, unknown>)
    | (Record<string, unknown> extends State ? object : never);
  /** Takes the place of the configured store. `scope` applies to it too. */
  store?: Store;
  signal?: AbortSignal;
  tags?: readonly string[];
  metadata?: Record<string, unknown>;
  /** Functions that receive the run's events. */
  callbacks?: readonly Callback[];
  /** Decides at once on calls that need approval, so that the run does not pause. */
  approve?: Approve;
}

/** What the calls of one run share. */
export interface Environment {
  readonly context: Readonly<Record<string, unknown>>;
  readonly scope: readonly string[];
  readonly store: Store;
  readonly middleware: readonly Middleware[];
  readonly handleToolErrors: ErrorPolicy | undefined;
  readonly approve: Approve | undefined;
  readonly signal: AbortSignal | undefined;
  readonly config: RunConfig;
  state(): ReadonlyState;
  emit(event: AgentEvent): void;
}

export type RegistrySettings = RegistryOptions & { container: ServiceContainer };

const NONE = Object.freeze([]);
const EMPTY = Object.freeze({});
const NO_STATE = Object.freeze({ messages: NONE });

const noStore = (): never => {
  throw new UsageError('A tool used runtime.store, but there is none. Pass one, such as store: new InMemoryStore().');
};
const NO_STORE: Store = { get: noStore, put: noStore, delete: noStore, search: noStore, listNamespaces: noStore };

export function middlewareOf({ middleware, container }: RegistrySettings): readonly Middleware[] {
  return middleware?.map((entry) => resolverOf<Middleware>(entry, container)()) ?? NONE;
}

/** Checks the context and applies the scope. The state is empty: each route adds its own. */
export async function createEnvironment(settings: RegistrySettings, options: CallOptions): Promise<Environment> {
  const { signal, approve, callbacks = NONE, tags, metadata } = options;
  signal?.throwIfAborted();
  const given = options.context ?? EMPTY;
  if (typeof given !== 'object') throw new UsageError('The context must be an object, such as { userId }.');
  const context = readOnlyContext(
    settings.contextSchema ? await untilAborted(checkContext(settings.contextSchema, given), signal) : given,
  );
  const scope = scopeOf(settings.scope, context);
  const store = options.store ?? settings.store;
  return {
    context,
    scope,
    store: store ? scopedStore(store, scope) : NO_STORE,
    middleware: middlewareOf(settings),
    handleToolErrors: settings.handleToolErrors,
    approve,
    signal,
    config: Object.freeze({
      // Node builds the id from 20 pieces, and keeps them all until a string method joins them.
      runId: randomUUID().toLowerCase(),
      threadId: undefined,
      tags: tags ? Object.freeze([...tags]) : NONE,
      metadata: metadata ? Object.freeze({ ...metadata }) : EMPTY,
      callbacks,
    }),
    state: () => NO_STATE,
    emit: (event) => notify(callbacks, event),
  };
}
