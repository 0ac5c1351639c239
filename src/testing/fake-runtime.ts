import { randomUUID } from 'node:crypto';
import { InMemoryStore } from '../index';
import type { Message, RunConfig, Store, ToolRuntime } from '../index';
import { frozenCopy, readOnlyContext } from '../json/frozen-copy';

type Fields = Record<string, unknown>;

export interface FakeRuntimeOptions<Context = Fields, State = Fields> {
  /** Default: `{}`. */
  context?: Context;
  /** Default: no values and no messages. */
  state?: State & { messages?: readonly Message[] };
  /** Default: a new `InMemoryStore`. */
  store?: Store;
  config?: Partial<RunConfig>;
  /** Default: `'call_1'`. */
  toolCallId?: string;
  /** Default: a signal that never fires. */
  signal?: AbortSignal;
  /** Default: a new UUID. */
  idempotencyKey?: string;
}

export interface FakeRuntime<Context = Fields, State = Fields> extends ToolRuntime<Context, State> {
  /** What was passed to `streamWriter`, in order. */
  readonly progress: unknown[];
}

/**
 * A `ToolRuntime` for calling a method directly. Its context and state are read-only, as in a real call.
 *
 * @example await courses.book('HTML Basics', fakeRuntime({ context: { userId: 'u1' } }));
 */
export function fakeRuntime<Context extends object = Fields, State extends object = Fields>(
  options: FakeRuntimeOptions<Context, State> = {},
): FakeRuntime<Context, State> {
  const progress: unknown[] = [];
  const config = { runId: randomUUID(), threadId: undefined, tags: [], metadata: {}, callbacks: [], ...options.config };
  return {
    context: readOnlyContext(options.context ?? {}) as Context,
    state: frozenCopy({ messages: [], ...options.state }) as ToolRuntime<Context, State>['state'],
    store: options.store ?? new InMemoryStore(),
    config: Object.freeze(config),
    toolCallId: options.toolCallId ?? 'call_1',
    signal: options.signal ?? new AbortController().signal,
    idempotencyKey: options.idempotencyKey ?? randomUUID(),
    streamWriter: (data) => void progress.push(data),
    progress,
  };
}
