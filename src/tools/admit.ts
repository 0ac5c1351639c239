import type { ToolCall } from '../messages/message';
import { toDecision } from '../messages/approval';
import type { Decision, PendingCall } from '../messages/approval';
import { isPromise } from '../async/promises';
import type { CallLife } from './call-runtime';
import { interrupt } from './call-site';
import type { CallOutcome, CallSite } from './call-site';
import { checkArguments, isAmong } from './checks';
import { outcomeOfBadCall } from './error-policy';
import { FEEDBACK, invalidArguments, refusal, unknownTool, unreadableCall } from './feedback';
import type { AdmittedCall } from './run-method';

/**
 * look up → enabled → parse → repair and validate → authorize → approval
 *
 * Gives the call ready to run, the outcome that it gets instead, or a decision that denies or edits it.
 */
export async function admit(site: CallSite, life: CallLife): Promise<AdmittedCall | CallOutcome | Decision> {
  const { environment, approvedArgs } = site;
  const call: ToolCall = approvedArgs ? { id: site.call.id, name: site.call.name, args: approvedArgs } : site.call;
  const { context, signal, approve } = environment;
  signal?.throwIfAborted();

  const tool = site.tools.find(call.name);
  const enabled = tool?.options.enabled;
  if (!tool || (enabled && !(await life.within(enabled.call(tool.instance(), life.runtime))))) {
    return outcomeOfBadCall(unknownTool(call.name, await site.tools.offered(environment)), site);
  }

  if (call.problem !== undefined)
    return life.within(outcomeOfBadCall(unreadableCall(call.name, call.problem), site, tool));
  const checking = checkArguments(tool, call, context);
  const checked = isPromise(checking) ? await life.within(checking) : checking;
  if (!checked.ok) return life.within(outcomeOfBadCall(invalidArguments(call.name, checked.problems), site, tool));
  const args = checked.value;

  const { idempotent, authorize, approval } = tool.options;
  const mayRepeat = !idempotent && site.unknownCalls.length > 0;
  if (mayRepeat && (await life.within(isAmong(site.unknownCalls, tool, { checked, context })))) {
    return refusal(call, FEEDBACK.repeatsUnknown);
  }

  const instance = tool.instance();
  if (authorize && !(await life.within(authorize.call(instance, args, life.runtime))))
    return refusal(call, FEEDBACK.unauthorized);

  if (
    approval &&
    !site.decision &&
    (approval === true || (await life.within(approval.call(instance, args, life.runtime))))
  ) {
    const pending: PendingCall = { id: call.id, name: call.name, args: checked.repaired as PendingCall['args'] };
    if (!approve)
      return site.canPause ? { ...refusal(call, FEEDBACK.waiting), pending } : refusal(call, FEEDBACK.cannotPause);
    const decision = toDecision(await life.within(approve(pending), Infinity));
    await site.onDecision?.(pending, decision).catch(interrupt);
    if (!decision.approve || decision.args) return decision;
  }
  return { site, call, tool, instance, args, life };
}
