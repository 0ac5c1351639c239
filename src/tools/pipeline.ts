import { withNote } from '../messages/content';
import { toToolCall } from '../messages/tool-call';
import { untilAborted } from '../runtime/abort';
import { toDecision } from '../runtime/approval';
import type { PendingCall } from '../runtime/approval';
import type { ToolRuntime } from '../runtime/tool-runtime';
import { CallLife, CallRuntime, TimedOut } from './call-runtime';
import { Interrupted } from './call-site';
import type { CallOutcome, CallSite } from './call-site';
import { checkArguments, DEFAULT_TIMEOUT_MS, isAmong } from './checks';
import { outcomeOfBadCall, outcomeOfError } from './error-policy';
import { errorResult, FEEDBACK, invalidArguments, unknownResult, unknownTool, unreadableCall } from './feedback';
import { outcomeOfValue } from './result';
import { runMethod } from './run-method';
import { throughMiddleware } from './tool-middleware';

/**
 * Takes one call through the pipeline that every route shares. Whatever the tool does, the call gets an outcome:
 * this rejects only when the run is aborted or `beforeMethod` fails.
 */
export function executeCall(site: CallSite): Promise<CallOutcome> {
  const isWrapped = site.environment.middleware.some((layer) => layer.wrapToolCall);
  return isWrapped ? throughMiddleware(site, settle) : settle(site);
}

async function settle(site: CallSite): Promise<CallOutcome> {
  const { call, environment, idempotencyKey, decision } = site;
  if (decision?.approve === false) return refuse(site, FEEDBACK.denied(decision.reason));
  if (decision?.args) {
    const edited = toToolCall({ id: call.id, name: call.name, args: decision.args });
    const outcome = await settle({ ...site, call: edited, decision: { approve: true } });
    const content = withNote(outcome.message.content, FEEDBACK.edited(edited.args));
    return { ...outcome, message: { ...outcome.message, content } };
  }

  const life = new CallLife(environment.signal);
  try {
    return await stages(site, new CallRuntime(environment, life, { toolCallId: call.id, idempotencyKey }), life);
  } catch (error) {
    if (error instanceof Interrupted) throw error.cause;
    environment.signal?.throwIfAborted();
    if (!(error instanceof TimedOut)) {
      return await untilAborted(outcomeOfError(error, site, site.tools.find(call.name)), environment.signal);
    }
    if (life.started) return { message: unknownResult(call, FEEDBACK.timedOut(error.limitMs)) };
    return refuse(site, FEEDBACK.timedOutWaiting(error.limitMs));
  } finally {
    life.end();
  }
}

/** look up → enabled → parse → repair and validate → authorize → approval → method → result */
async function stages(site: CallSite, runtime: ToolRuntime, life: CallLife): Promise<CallOutcome> {
  const { call, environment } = site;
  const { context, signal, approve } = environment;
  const wait = <Value>(work: Value | Promise<Value>): Value | Promise<Value> => life.within(DEFAULT_TIMEOUT_MS, work);
  signal?.throwIfAborted();

  const tool = site.tools.find(call.name);
  const enabled = tool?.options.enabled;
  if (!tool || (enabled && !(await wait(enabled.call(tool.instance(), runtime))))) {
    return outcomeOfBadCall(unknownTool(call.name, await site.tools.offered(environment)), site);
  }

  if (call.problem !== undefined) return wait(outcomeOfBadCall(unreadableCall(call.name, call.problem), site, tool));
  const checked = await wait(checkArguments(tool, call, context));
  if (!checked.ok) return wait(outcomeOfBadCall(invalidArguments(call.name, checked.problems), site, tool));
  const args = checked.value;

  const { idempotent, authorize, approval } = tool.options;
  const mayRepeat = !idempotent && site.unknownCalls.length > 0;
  if (mayRepeat && (await wait(isAmong(site.unknownCalls, tool, { checked, context })))) {
    return refuse(site, FEEDBACK.repeatsUnknown);
  }

  const instance = tool.instance();
  if (authorize && !(await wait(authorize.call(instance, args, runtime)))) return refuse(site, FEEDBACK.unauthorized);

  if (approval && !site.decision && (approval === true || (await wait(approval.call(instance, args, runtime))))) {
    const pending: PendingCall = { id: call.id, name: call.name, args: checked.repaired as PendingCall['args'] };
    if (!approve && !site.canPause) return refuse(site, FEEDBACK.cannotPause);
    if (!approve) return { ...refuse(site, FEEDBACK.waiting), pending };
    const decision = toDecision(await life.within(Infinity, approve(pending)));
    if (!decision.approve || decision.args) return settle({ ...site, decision }).catch(interrupt);
  }

  const admitted = { site, tool, instance, args, runtime, life };
  return outcomeOfValue(await runMethod(admitted), admitted);
}

function refuse({ call }: CallSite, text: string): CallOutcome {
  return { message: errorResult(call, text) };
}

function interrupt(error: unknown): never {
  throw new Interrupted(error);
}
