import { randomUUID } from 'node:crypto';
import { untilAborted } from '../async/abort';
import type { KeyedSemaphore } from '../async/keyed-semaphore';
import type { Awaitable } from '../async/promises';
import { resolverOf } from '../container/container';
import type { ServiceContainer } from '../container/container';
import type { ErrorPolicy } from '../decorators/tool-options';
import type { Class } from '../decorators/value-options';
import { UsageError } from '../errors';
import { readOnlyContext } from '../json/frozen-copy';
import type { Approve } from '../messages/approval';
import type { ToolCall } from '../messages/message';
import { notify } from '../messages/events';
import type { AgentEvent } from '../messages/events';
import type { Locks } from '../runtime/locks';
import { scopedStore, scopeOf } from '../runtime/scope';
import type { Scope } from '../runtime/scope';
import type { Store } from '../runtime/store';
import type { ReadonlyState, RunConfig } from '../runtime/tool-runtime';
import { checkContext } from '../schema';
import type { Middleware } from './middleware';
import type { CallOptions } from './run-options';

type Fields = Record<string, unknown>;

/** Where a tool is declared, so that your own decorators can be read: `toolkit.prototype[method]`. */
export interface ToolOrigin {
  name: string;
  toolkit: Class;
  method: string | symbol;
}

/** What holds for every call of a registry's tools, on every route. */
export interface RegistryOptions<Context = Fields> {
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
  /** `enabled` for all the tools at once. Default: every tool is visible. */
  visible?: (tool: ToolOrigin, context: Readonly<Context>) => Awaitable<boolean>;
}

export type RegistrySettings = RegistryOptions & { container: ServiceContainer; locks?: Locks };

export type ProgressEvent = Extract<AgentEvent, { type: 'progress' }>;

/** What the calls of one run share. */
export interface Environment extends Pick<RegistrySettings, 'handleToolErrors' | 'visible' | 'locks'> {
  readonly context: Readonly<Fields>;
  readonly scope: readonly string[];
  readonly store: Store;
  readonly middleware: readonly Middleware[];
  readonly approve: Approve | undefined;
  readonly signal: AbortSignal | undefined;
  readonly config: RunConfig;
  readonly request: unknown;
  /** The keys that outer calls hold, each with the line in which the calls inside take turns. */
  readonly inheritedLocks?: ReadonlyMap<string, KeyedSemaphore>;
  /** Is told of each method that starts, in sub-agents too. */
  readonly onMethod?: (call: ToolCall, name: string, args: Fields) => void;
  state(): ReadonlyState;
  progress(event: ProgressEvent): void;
}

/** The key of the run option that gives `onMethod`. */
export const ON_METHOD = Symbol('on method');

const NONE = Object.freeze([]);
const EMPTY = Object.freeze({});
const NO_STATE = Object.freeze({ messages: NONE });

const noStore = (): never => {
  throw new UsageError('A tool used runtime.store, but there is none. Pass one, such as store: new InMemoryStore().');
};
const NO_STORE: Store = { get: noStore, put: noStore, delete: noStore, search: noStore, listNamespaces: noStore };

export async function middlewareOf({ middleware, container }: RegistrySettings): Promise<readonly Middleware[]> {
  return middleware ? Promise.all(middleware.map(async (entry) => resolverOf<Middleware>(entry, container)())) : NONE;
}

/** Checks the context, and gives it as tools get it, with its scope. */
export async function admitContext(
  settings: RegistrySettings,
  { context: given, signal }: Pick<CallOptions, 'context' | 'signal'>,
): Promise<Pick<Environment, 'context' | 'scope'>> {
  signal?.throwIfAborted();
  given ??= EMPTY;
  if (typeof given !== 'object') throw new UsageError('The context must be an object, such as { userId }.');
  const context = readOnlyContext(
    settings.contextSchema ? await untilAborted(checkContext(settings.contextSchema, given), signal) : given,
  );
  return { context, scope: scopeOf(settings.scope, context) };
}

/** The state is empty: each route adds its own. */
export async function createEnvironment(
  settings: RegistrySettings,
  options: CallOptions,
  middleware?: readonly Middleware[],
): Promise<Environment> {
  const { signal, approve, tags, metadata, request } = options;
  const { context, scope } = await admitContext(settings, options);
  const callbacks = options.callbacks ?? NONE;
  const store = options.store ?? settings.store;
  return {
    context,
    scope,
    store: store ? scopedStore(store, scope) : NO_STORE,
    middleware: middleware ?? (await middlewareOf(settings)),
    handleToolErrors: settings.handleToolErrors,
    visible: settings.visible,
    locks: settings.locks ?? settings.store?.locks ?? store?.locks,
    approve,
    signal,
    request,
    onMethod: Reflect.get(options, ON_METHOD),
    config: Object.freeze({
      runId: randomUUID(),
      threadId: undefined,
      tags: tags ? Object.freeze([...tags]) : NONE,
      metadata: metadata ? Object.freeze({ ...metadata }) : EMPTY,
      callbacks,
    }),
    state: () => NO_STATE,
    progress: (event) => notify(callbacks, event),
  };
}
