import { onAbort } from '../../async/abort';
import { isPromise } from '../../async/promises';
import type { Awaitable } from '../../async/promises';
import { LONGEST_TIMER_MS } from '../../async/timer-limit';
import { UsageError } from '../../errors';
import type { ToolCall } from '../../messages/message';
import type { ToolRuntime } from '../../runtime/tool-runtime';
import type { ScannedTool } from '../scan/scanned-tool';
import type { Approval, CallRequest } from './call-request';
import type { CallLock } from './call-lock';
import { CALL, runtimeOf } from './call-runtime';

/** The default for `timeoutMs`, and the limit for validators, guards and injectors. */
const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** Ends a wait of a call. It is never shown: the stage that waited turns it into a result. */
export class TimedOut extends Error {
  constructor(readonly limitMs: number) {
    super(`Timed out after ${limitMs} ms.`);
  }
}

/** A call on its way through the stages: its toolkit, its runtime, its lock, and waits that can be cut short. */
export class ActiveCall {
  readonly tool: ScannedTool | undefined;
  /** What the caller's `approve` said. */
  decided?: Approval;
  lock?: CallLock;
  /** The method has been called, so the call may have had its effect. */
  started = false;
  /** Calls inside it have had effects that no log lists, so a failure leaves its outcome unknown. */
  hasInnerEffects = false;
  ended = false;
  private instance?: Awaitable<object>;
  private madeRuntime?: ToolRuntime;
  private controller?: AbortController;
  private stopListening?: () => void;
  /** Each cuts one wait short. An injector's may lie inside that for the method's middleware. */
  private waits?: ((reason: unknown) => void)[];

  /** @param wrapper The call as middleware sees it, which may send several of these through the stages. */
  constructor(
    readonly request: CallRequest,
    private readonly wrapper?: ActiveCall,
  ) {
    this.tool = request.tools.find(request.call.name);
  }

  /** The call that a runtime belongs to. */
  static of(runtime: object): ActiveCall | undefined {
    return Reflect.get(runtime, CALL);
  }

  /** The call as it came, before middleware changed it. */
  get original(): ToolCall {
    return (this.wrapper ?? this).request.call;
  }

  /** Made on first use, since a tool with only arguments needs none. */
  get runtime(): ToolRuntime {
    return (this.madeRuntime ??= runtimeOf(this));
  }

  /** Made on first use, since most tools never look at it. */
  get signal(): AbortSignal {
    return this.abortController().signal;
  }

  /** The one instance that the guards, the method and the error handler of this call see. */
  toolkit(): Awaitable<object> {
    const { wrapper, tool } = this;
    return wrapper && wrapper.tool === tool ? wrapper.toolkit() : (this.instance ??= tool!.resolve(this));
  }

  /** Throws if the method must no longer start. */
  checkOpen(): void {
    this.request.environment.signal?.throwIfAborted();
    if (this.ended || this.wrapper?.ended)
      throw new UsageError('The call has been answered already, so it was not run.');
  }

  /** Waits for work that may never end. A value that is ready costs no timer. */
  within<Value>(work: Value | PromiseLike<Value>, limitMs = DEFAULT_TIMEOUT_MS): Awaitable<Value> {
    if (!isPromise(work)) return work;
    return new Promise<Value>((resolve, reject) => {
      const timer = setTimeout(timeOut, Math.min(limitMs, LONGEST_TIMER_MS), this, limitMs);
      let stopListening: (() => void) | undefined = undefined;
      const fail = (error: unknown): void => (clearTimeout(timer), stopListening?.(), reject(error));
      this.waits = this.waits ? [...this.waits, fail] : [fail];
      work.then((value) => (clearTimeout(timer), stopListening?.(), resolve(value)), fail);
      const { signal } = this.request.environment;
      // Work that has just finished keeps its result.
      if (signal?.aborted) setImmediate(fail, signal.reason);
      else if (signal) stopListening = onAbort(signal, () => fail(signal.reason));
    });
  }

  /** Ends its waits with `error`, and fires the call's signal. */
  abort(error: unknown, reason = error): void {
    this.waits?.forEach((cut) => cut(error));
    this.abortController().abort(reason);
  }

  end(): void {
    this.ended = true;
    this.stopListening?.();
    this.lock?.release();
  }

  private abortController(): AbortController {
    if (this.controller) return this.controller;
    const controller = (this.controller = new AbortController());
    const { signal } = this.request.environment;
    if (signal && (!this.ended || signal.aborted)) {
      this.stopListening = onAbort(signal, () => controller.abort(signal.reason));
    }
    return controller;
  }
}

function timeOut(call: ActiveCall, limitMs: number): void {
  call.abort(new TimedOut(limitMs), new DOMException(`The call passed its limit of ${limitMs} ms.`, 'TimeoutError'));
}
