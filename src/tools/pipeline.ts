import { withNote } from '../messages/content';
import { toToolCall } from '../messages/tool-call';
import { untilAborted } from '../runtime/abort';
import { admit } from './admit';
import { CallLife, TimedOut } from './call-runtime';
import { Interrupted } from './call-site';
import type { CallOutcome, CallSite } from './call-site';
import { outcomeOfError } from './error-policy';
import { FEEDBACK, refusal, unknownResult } from './feedback';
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

/** checks → method → result, or the error policy */
async function settle(site: CallSite): Promise<CallOutcome> {
  const { call, environment, decision } = site;
  if (decision?.approve === false) return refusal(call, FEEDBACK.denied(decision.reason));
  if (decision?.args) return settleEdited(site, decision.args);

  const life = new CallLife(environment.signal);
  try {
    const admitted = await admit(site, life);
    if ('message' in admitted) return admitted;
    if ('approve' in admitted) return settle({ ...site, decision: admitted });
    return outcomeOfValue(await runMethod(admitted), admitted);
  } catch (error) {
    if (error instanceof Interrupted) throw error.cause;
    environment.signal?.throwIfAborted();
    if (!(error instanceof TimedOut)) {
      return untilAborted(outcomeOfError(error, site, site.tools.find(call.name)), environment.signal);
    }
    if (life.started) return { message: unknownResult(call, FEEDBACK.timedOut(error.limitMs)) };
    return refusal(call, FEEDBACK.timedOutWaiting(error.limitMs));
  } finally {
    life.end();
  }
}

async function settleEdited(site: CallSite, args: unknown): Promise<CallOutcome> {
  const call = toToolCall({ id: site.call.id, name: site.call.name, args });
  const outcome = await settle({ ...site, call, decision: { approve: true } });
  const content = withNote(outcome.message.content, FEEDBACK.edited(call.args));
  return { ...outcome, message: { ...outcome.message, content } };
}
