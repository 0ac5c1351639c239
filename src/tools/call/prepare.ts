import { isPromise } from '../../async/promises';
import type { Awaitable } from '../../async/promises';
import { UnknownOutcomeException, UsageError } from '../../errors';
import { editOf, toDecision } from '../../messages/approval';
import type { Decision } from '../../messages/approval';
import type { ToolCall } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';
import type { ScannedTool } from '../scan/scanned-tool';
import type { ActiveCall } from './active-call';
import { CallLock } from './call-lock';
import { checkArguments, isEnabled, isGuarded, repeatsUnknown, restoreDefaults, unshownDefaults } from './checks';
import { outcomeOfBadCall, outcomeOfError } from './error-policy';
import { FEEDBACK, invalidArguments, unknownTool, unreadableCall } from './feedback';
import { refused } from './outcome';
import type { Outcome } from './outcome';

type Args = Record<string, unknown>;

/** A call that has passed every check, and holds its lock. */
export interface Ready {
  kind: 'ready';
  active: ActiveCall;
  tool: ScannedTool;
  instance: object;
  /** As it runs, which an approval may have fixed. */
  call: ToolCall;
  args: Args;
  /** The method's parameters. */
  values: unknown[];
  note?: string;
}

/**
 * The first stage: look up → enabled → repair and validate → authorize → approval → lock → inject.
 * It has no effect but the lock, and never rejects.
 */
export async function prepare(active: ActiveCall, approval = active.request.approval): Promise<Ready | Outcome> {
  const { tool, request } = active;
  const { environment, tools, canWait, unknownCalls } = request;
  if (approval?.decision.approve === false) return denied(request.call, approval.decision);
  // What a person saw is what runs, whatever middleware or a changed default would make of the call now.
  const call = approval?.shown ? withArguments(request.call, approval.shown) : request.call;
  try {
    active.checkOpen();
    if (!tool || (isGuarded(tool, environment) && !(await active.within(isEnabled(active))))) {
      return await outcomeOfBadCall(unknownTool(call.name, await tools.offered(environment)), active);
    }
    if (call.problem !== undefined) return await outcomeOfBadCall(unreadableCall(call.name, call.problem), active);
    const checking = checkArguments(tool, call, environment.context);
    const checked = isPromise(checking) ? await active.within(checking) : checking;
    if (!checked.ok) return await outcomeOfBadCall(invalidArguments(call.name, checked.problems), active);
    if (!restoreDefaults(checked, approval)) return refused(call, FEEDBACK.newDefaults);

    const { idempotent, readOnly, authorize, approval: needsApproval, external, lock, timeoutMs } = tool.options;
    if (!idempotent && unknownCalls.length > 0 && (await active.within(repeatsUnknown(active, checked)))) {
      return refused(call, FEEDBACK.repeatsUnknown);
    }
    const args = checked.value;
    const resolving = active.toolkit();
    const instance = isPromise(resolving) ? await active.within(resolving) : resolving;
    if (authorize && !(await active.within(authorize.call(instance, args, active.runtime)))) {
      return refused(call, FEEDBACK.unauthorized);
    }

    const note = checked.droppedNulls?.length && !readOnly ? FEEDBACK.droppedNulls(checked.droppedNulls) : undefined;
    const mustAsk =
      needsApproval &&
      !approval &&
      (needsApproval === true || (await active.within(needsApproval.call(instance, args, active.runtime))));
    if (mustAsk) {
      const shown = checked.withDefaults() as Args;
      if (canWait && !environment.approve) {
        return { kind: 'waiting', for: 'approval', args: shown, defaults: unshownDefaults(checked, shown), note };
      }
      const decision = await decideNow(active, shown);
      const edit = editOf(decision);
      active.decided = { decision, shown };
      const decided = await prepare(active, { decision, shown: edit ?? shown });
      return decided.kind === 'ready' && !edit ? { ...decided, note } : decided;
    }
    if (external && !canWait) return refused(call, FEEDBACK.cannotHandOver);
    if (external) return { kind: 'waiting', for: 'external', args: checked.withDefaults() as Args, note };

    if (lock) {
      active.lock = new CallLock(
        lockKey(await active.within(lock.call(instance, args, active.runtime)), tool),
        environment,
      );
      const onLost = (): void => active.abort(new UnknownOutcomeException('The call lost its lock.'));
      await active.within(active.lock.acquire(active.signal, onLost), timeoutMs);
    }
    const injecting = parametersFor(active, args);
    const values = isPromise(injecting) ? await injecting : injecting;
    active.checkOpen();
    return { kind: 'ready', active, tool, instance, call, args, values, note };
  } catch (error) {
    return outcomeOfError(error, active);
  }
}

export function withArguments({ id, name }: ToolCall, args: unknown): ToolCall {
  return toToolCall({ id, name, args });
}

export function denied(call: ToolCall, { reason }: { reason?: string }): Outcome {
  return refused(call, reason === FEEDBACK.cannotPause ? reason : FEEDBACK.denied(reason));
}

/** Asks the caller's `approve`. Without one, the call is denied. */
export async function decideNow(active: ActiveCall, args: Args): Promise<Decision> {
  const { call, environment } = active.request;
  if (!environment.approve) return { approve: false, reason: FEEDBACK.cannotPause };
  // A copy, since an approver may edit what it is given.
  const pending = { id: call.id, name: call.name, args: JSON.parse(JSON.stringify(args)), kind: 'approval' as const };
  return toDecision(await active.within(environment.approve(pending), Infinity));
}

/** An injector starts only when the one before it has ended. */
export function parametersFor(active: ActiveCall, args: Args, values: unknown[] = []): Awaitable<unknown[]> {
  const { parameters } = active.tool!;
  while (values.length < parameters.length) {
    const { valueOf, isAwaited } = parameters[values.length];
    const value = valueOf(args, active);
    if (isAwaited && isPromise(value)) {
      return Promise.resolve(active.within(value)).then((given) => parametersFor(active, args, [...values, given]));
    }
    values.push(value);
  }
  return values;
}

function lockKey(key: unknown, tool: ScannedTool): string {
  if (typeof key === 'string' || typeof key === 'number') return String(key);
  throw new UsageError(`The lock of ${tool.definition.name} gave no key. Make it return a string.`);
}
