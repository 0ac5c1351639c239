import { setTimeout as sleep } from 'node:timers/promises';
import { isPromise } from '../../async/promises';
import { ToolException, UsageError } from '../../errors';
import { wrapped } from '../middleware';
import type { MethodRequest } from '../middleware';
import { awaitResult } from '../results/await-result';
import { OUTER } from '../scan/scanned-tool';
import { TimedOut } from './active-call';
import { checkArguments, restoreDefaults } from './checks';
import { parametersFor } from './prepare';
import type { Ready } from './prepare';

/** What came of the method. After `isUnknown` it may have had its effect, though it threw. */
export type Executed =
  | { kind: 'returned'; ready: Ready; value: unknown }
  | { kind: 'threw'; ready: Ready; error: unknown; isUnknown: boolean };

/** The second stage: the method, with its middleware, its time-out and its retries. It never rejects. */
export async function execute(prepared: Ready): Promise<Executed> {
  const { active, tool, call } = prepared;
  const { environment } = active.request;
  const { timeoutMs, retries = 0 } = tool.options;
  const isWrapped = !tool.isBuiltIn && !tool.options[OUTER] && environment.middleware.some((layer) => layer.wrapMethod);
  let ready = prepared;
  let lastError: unknown;
  for (let attempt = 0; ; attempt++) {
    const method = { hasReturned: false, isRunning: false };
    try {
      if (attempt > 0) {
        await sleep(Math.min(50 * 2 ** attempt, 2000) * (0.5 + Math.random() / 2), undefined, {
          signal: active.signal,
        });
        // The last attempt may have changed its arguments.
        const fresh = await active.within(checkArguments(tool, call, environment.context));
        if (!fresh.ok || !restoreDefaults(fresh, active.request.approval))
          return { kind: 'threw', ready, error: lastError, isUnknown: false };
        ready = { ...ready, args: fresh.value, values: await parametersFor(active, fresh.value) };
      }
      if (active.lock) await active.within(active.lock.confirm());
      const work = isWrapped ? throughMiddleware(ready, method) : callMethod(ready);
      return { kind: 'returned', ready, value: await active.within(work, timeoutMs) };
    } catch (error) {
      lastError = error;
      const isUnknown = method.hasReturned || method.isRunning;
      if (attempt < retries && !isUnknown && !isFinal(error, ready) && !environment.signal?.aborted) continue;
      const isPartial = active.hasInnerEffects || Object(error).outcome === 'unknown';
      return { kind: 'threw', ready, error, isUnknown: isUnknown || isPartial };
    }
  }
}

function callMethod({ active, tool, instance, args, values }: Ready): unknown {
  const method: unknown = Reflect.get(instance, tool.method);
  if (typeof method !== 'function') {
    throw new UsageError(
      `The instance for ${tool.definition.name} has no method ${String(tool.method)}. Is it a mock?`,
    );
  }
  active.checkOpen();
  active.started = true;
  if (!tool.isBuiltIn) active.request.environment.onMethod?.(active.original, tool.definition.name, args);
  const call = (): unknown => {
    const value: unknown = method.apply(instance, values);
    if (!tool.run || !active.lock || !isPromise(value)) return value;
    // An interceptor may give up on a method that goes on.
    const running = Promise.resolve(value);
    active.lock.work.push(running);
    return running;
  };
  const work = awaitResult(tool.run ? tool.run(call, args, active.runtime) : call(), active);
  active.lock?.work.push(work);
  return work;
}

function throughMiddleware(ready: Ready, method: { hasReturned: boolean; isRunning: boolean }): Promise<unknown> {
  const { active, tool, instance, args } = ready;
  const next = async (request: MethodRequest): Promise<unknown> => {
    if (method.isRunning || (method.hasReturned && !tool.options.idempotent)) {
      throw new UsageError(`wrapMethod called next again, but ${tool.definition.name} must not run twice.`);
    }
    const values = request.args === args ? ready.values : await parametersFor(active, request.args);
    method.isRunning = true;
    try {
      const value = await callMethod({ ...ready, instance: request.instance, args: request.args, values });
      method.hasReturned = true;
      return value;
    } finally {
      method.isRunning = false;
    }
  };
  const chain = wrapped(active.request.environment.middleware, 'wrapMethod', next);
  const work = chain({ instance, method: tool.method, args, runtime: active.runtime });
  // The hook commits after the method has returned, and that belongs inside the lock too.
  active.lock?.work.push(work);
  return work;
}

function isFinal(error: unknown, { tool }: Ready): boolean {
  if (tool.answerTo?.(error) !== undefined) return true;
  return error instanceof TimedOut || error instanceof ToolException || error instanceof UsageError;
}
