import { setTimeout as sleep } from 'node:timers/promises';
import { ToolException, UsageError } from '../errors';
import type { ToolCall } from '../messages/message';
import { isPromise } from '../async/promises';
import { TimedOut } from './call-runtime';
import type { CallLife } from './call-runtime';
import { interrupt } from './call-site';
import type { CallSite } from './call-site';
import { checkArguments } from './checks';
import { enterLock } from './locks';
import type { LockTicket } from './locks';
import type { ScannedTool } from './scan/scanned-tool';

/** A call that has passed every check. */
export interface AdmittedCall {
  site: CallSite;
  /** As it runs, which an approval may have fixed. */
  call: ToolCall;
  tool: ScannedTool;
  instance: object;
  args: Record<string, unknown>;
  life: CallLife;
}

/** lock → inject → record the start → method, with its time-out and retries. Gives the method's value. */
export async function runMethod(admitted: AdmittedCall): Promise<unknown> {
  const { site, call, tool, instance, life } = admitted;
  const { timeoutMs, retries = 0, lock } = tool.options;
  let ticket: LockTicket | undefined;
  let running: unknown;
  try {
    if (lock) {
      ticket = enterLock(lockKey(await life.within(lock.call(instance, admitted.args, life.runtime)), tool));
      await life.within(ticket.turn, timeoutMs);
    }
    const method = methodOf(instance, tool);
    for (let attempt = 0; ; attempt++) {
      const values: unknown[] = [];
      for (const { valueOf, isAwaited } of tool.parameters) {
        const value = valueOf(admitted.args, life);
        values.push(isAwaited && isPromise(value) ? await life.within(value) : value);
      }
      const recording = recordStart(site);
      if (recording) await recording;
      site.environment.signal?.throwIfAborted();
      life.started = true;
      try {
        running = method.apply(instance, values);
        // A query builder runs again for each `then`, so it is asked only once.
        if (isPromise(running)) running = Promise.resolve(running);
        return await life.within(running, timeoutMs);
      } catch (error) {
        if (attempt >= retries || isFinal(error) || site.environment.signal?.aborted) throw error;
        await sleep(Math.min(100 * 2 ** attempt, 2000) * (0.5 + Math.random() / 2), undefined, { signal: life.signal });
        // The attempt may have changed its arguments.
        const fresh = await life.within(checkArguments(tool, call, site.environment.context));
        if (!fresh.ok) throw error;
        admitted.args = fresh.value;
      }
    }
  } finally {
    // After a time-out or an abort the method may still be at work, and keeps its lock until it settles.
    if (ticket) Promise.resolve(running).then(ticket.leave, ticket.leave);
  }
}

function recordStart({ environment, beforeMethod }: CallSite): Promise<void> | undefined {
  environment.signal?.throwIfAborted();
  return beforeMethod?.()?.catch(interrupt);
}

function isFinal(error: unknown): boolean {
  return error instanceof TimedOut || error instanceof ToolException || error instanceof UsageError;
}

function lockKey(key: unknown, tool: ScannedTool): string {
  if (typeof key === 'string' || typeof key === 'number') return String(key);
  throw new UsageError(`The lock of ${tool.definition.name} gave no key. Make it return a string.`);
}

function methodOf(instance: object, tool: ScannedTool): (...values: unknown[]) => unknown {
  const method: unknown = Reflect.get(instance, tool.method);
  if (typeof method === 'function') return method as (...values: unknown[]) => unknown;
  throw new UsageError(`The instance for ${tool.definition.name} has no method ${String(tool.method)}. Is it a mock?`);
}
