import type { ToolRuntime } from '../../runtime/tool-runtime';
import type { CallRequest } from './call-request';

interface Call {
  readonly request: CallRequest;
  readonly signal: AbortSignal;
  readonly ended: boolean;
}

/** The hidden key under which a runtime holds its call. */
export const CALL = Symbol('call');

// Getters of a runtime's own would be allocated in the old heap, and keep the whole run until a full collection.
const STATE = sharedGetter((active) => active.request.environment.state());
const SIGNAL = sharedGetter((active) => active.signal);

function sharedGetter(read: (active: Call) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: { [CALL]: Call }): unknown {
      return read(this[CALL]);
    },
  };
}

export function runtimeOf(active: Call): ToolRuntime {
  const { environment, call, idempotencyKey } = active.request;
  const { context, store, config, request } = environment;
  const runtime = {
    context,
    store,
    config,
    toolCallId: call.id,
    idempotencyKey: idempotencyKey(),
    streamWriter(data: unknown) {
      if (!active.ended) environment.progress({ type: 'progress', toolCallId: call.id, data });
    },
  } as ToolRuntime;
  Object.defineProperty(runtime, CALL, { value: active });
  Object.defineProperty(runtime, 'state', STATE);
  Object.defineProperty(runtime, 'signal', SIGNAL);
  return request === undefined ? runtime : Object.defineProperty(runtime, 'request', { value: request });
}
