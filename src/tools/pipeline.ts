import { toToolCall } from '../messages/tool-call';
import { untilAborted } from '../async/abort';
import { admit } from './admit';
import { CallLife, TimedOut } from './call-runtime';
import { Interrupted } from './call-site';
import type { CallOutcome, CallSite } from './call-site';
import { outcomeOfError } from './error-policy';
import { FEEDBACK, refusal, unknownResult } from './feedback';
import { outcomeOfValue } from './result';
import { runMethod } from './run-method';
import { WrappedCall } from './tool-middleware';

/**
 * Takes one call through the pipeline that every route shares. Whatever the tool does, the call gets an outcome:
 * this rejects only when the run is aborted or `beforeMethod` fails.
 */
export function executeCall(site: CallSite): Promise<CallOutcome> {
  const isWrapped = site.environment.middleware.some((layer) => layer.wrapToolCall);
  return asDecided(site, isWrapped ? (decided) => new WrappedCall(decided, settle).run() : settle);
}

/** A person's edit takes the place of the model's arguments. */
function asDecided(site: CallSite, next: (site: CallSite) => Promise<CallOutcome>): Promise<CallOutcome> {
  const { call, decision } = site;
  if (!decision?.approve || !decision.args) return next(site);
  const edited = toToolCall({ id: call.id, name: call.name, args: decision.args });
  const decided = { ...site, call: edited, decision: { approve: true as const }, approvedArgs: undefined };
  return next(decided).then((outcome) => ({ ...outcome, edit: edited.args }));
}

/** checks → method → result, or the error policy */
async function settle(site: CallSite): Promise<CallOutcome> {
  const { call, environment, decision } = site;
  if (decision?.approve === false) return refusal(call, FEEDBACK.denied(decision.reason));

  const life = new CallLife(environment, site);
  try {
    const admitted = await admit(site, life);
    if ('message' in admitted) return admitted;
    if ('approve' in admitted) return asDecided({ ...site, decision: admitted }, settle);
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
