import { onAbort } from '../async/abort';
import { isPromise } from '../async/promises';
import type { Store } from '../runtime/store';
import { LONGEST_TIMER_MS } from '../async/timer-limit';
import type { ReadonlyState, RunConfig, ToolRuntime } from '../runtime/tool-runtime';
import type { CallSite } from './call-site';
import type { Environment } from './environment';

/** The default for `timeoutMs`, and the limit for validators, guards and injectors. */
const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** Ends the wait for a call. It is never shown: the pipeline turns it into a result. */
export class TimedOut extends Error {
  constructor(readonly limitMs: number) {
    super(`Timed out after ${limitMs} ms.`);
  }
}

/** The life of one call: its runtime, its signal, and the waits that a time-out or an abort cuts short. */
export class CallLife {
  /** The method has been called, so the call may have had its effect. */
  started = false;
  ended = false;
  private controller?: AbortController;
  private stopListening?: () => void;
  private madeRuntime?: ToolRuntime;

  /** @param site Absent while `enabled` is asked which tools to show. */
  constructor(
    private readonly environment: Environment,
    private readonly site?: CallSite,
  ) {}

  /** Made on first use, since a tool with only arguments needs none. */
  get runtime(): ToolRuntime {
    return (this.madeRuntime ??= new CallRuntime(this.environment, this, this.site));
  }

  /** Made on first use, since most tools never look at it. */
  get signal(): AbortSignal {
    return this.abortController().signal;
  }

  /** Waits for work that may never end. A value that is ready costs no timer. */
  within<Value>(work: Value | PromiseLike<Value>, limitMs = DEFAULT_TIMEOUT_MS): Value | Promise<Value> {
    if (!isPromise(work)) return work;
    return new Promise<Value>((resolve, reject) => {
      const timer = setTimeout(
        () => {
          fail(new TimedOut(limitMs));
          this.abortController().abort(new DOMException(`The call passed its limit of ${limitMs} ms.`, 'TimeoutError'));
        },
        Math.min(limitMs, LONGEST_TIMER_MS),
      );
      let stopListening: (() => void) | undefined = undefined;
      const finish = (): void => {
        clearTimeout(timer);
        stopListening?.();
      };
      const fail = (error: unknown): void => (finish(), reject(error));
      work.then((value) => (finish(), resolve(value)), fail);
      const runSignal = this.environment.signal;
      // Work that has just finished keeps its result: its own reaction is already ahead in the queue.
      if (runSignal?.aborted) queueMicrotask(() => fail(runSignal.reason));
      else if (runSignal) stopListening = onAbort(runSignal, () => fail(runSignal.reason));
    });
  }

  end(): void {
    this.ended = true;
    this.stopListening?.();
  }

  private abortController(): AbortController {
    if (this.controller) return this.controller;
    const controller = (this.controller = new AbortController());
    const runSignal = this.environment.signal;
    if (runSignal && (!this.ended || runSignal.aborted)) {
      this.stopListening = onAbort(runSignal, () => controller.abort(runSignal.reason));
    }
    return controller;
  }
}

/** The `ToolRuntime` of one call. Its getters keep the costly parts unbuilt until a tool reads them. */
class CallRuntime implements ToolRuntime {
  readonly context: Readonly<Record<string, unknown>>;
  readonly store: Store;
  readonly config: RunConfig;
  readonly toolCallId: string;
  readonly idempotencyKey: string;
  readonly #environment: Environment;
  readonly #life: CallLife;

  constructor(environment: Environment, life: CallLife, site?: CallSite) {
    this.context = environment.context;
    this.store = environment.store;
    this.config = environment.config;
    this.toolCallId = site?.call.id ?? '';
    this.idempotencyKey = site?.idempotencyKey ?? '';
    this.#environment = environment;
    this.#life = life;
    // As properties of its own, they survive `{ ...runtime }`.
    for (const [name, getter] of GETTERS) Object.defineProperty(this, name, getter);
  }

  get streamWriter(): (data: unknown) => void {
    return (data) => {
      if (!this.#life.ended) this.#environment.emit({ type: 'progress', toolCallId: this.toolCallId, data });
    };
  }

  get state(): ReadonlyState {
    return this.#environment.state();
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }
}

const GETTERS = ['streamWriter', 'state', 'signal'].map(
  (name) => [name, { ...Object.getOwnPropertyDescriptor(CallRuntime.prototype, name), enumerable: true }] as const,
);
