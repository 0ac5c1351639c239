import { untilAborted } from '../../async/abort';
import type { ErrorPolicy } from '../../decorators/tool-options';
import { ToolException, UnknownOutcomeException, UsageError } from '../../errors';
import type { ToolInputError } from '../../errors';
import { excerpt } from '../../json/excerpt';
import { TimedOut } from './active-call';
import type { ActiveCall } from './active-call';
import { errorResult, FEEDBACK } from './feedback';
import { refused, unknown } from './outcome';
import type { Answered, Failed, Stopped } from './outcome';

const MAX_MESSAGE_LENGTH = 8000;

/** What becomes of a call when a guard, its method or middleware throws, or a wait is cut short. It never rejects. */
export async function outcomeOfError(error: unknown, active: ActiveCall): Promise<Answered | Failed | Stopped> {
  const { call, environment } = active.request;
  const { signal } = environment;
  if (signal?.aborted) return { kind: 'stopped', error: signal.reason };
  if (error instanceof TimedOut) {
    return active.started
      ? unknown(call, FEEDBACK.timedOut(error.limitMs))
      : refused(call, FEEDBACK.timedOutWaiting(error.limitMs));
  }
  if (error instanceof UsageError) return unhandled(error, active);
  if (error instanceof UnknownOutcomeException) return unknown(call, FEEDBACK.unsure(error.message));
  try {
    const text = await untilAborted(textByPolicy(error, active), signal);
    return text === undefined ? unhandled(error, active) : handled(text, active);
  } catch (handlerError) {
    return signal?.aborted ? { kind: 'stopped', error: signal.reason } : unhandled(handlerError, active);
  }
}

/** What becomes of a bad call. The model is told, unless `handleToolErrors` is `false`. */
export async function outcomeOfBadCall(error: ToolInputError, active: ActiveCall): Promise<Answered | Failed> {
  const handler = error.problems.length > 0 ? active.tool?.options.handleValidationError : undefined;
  if (typeof handler === 'string') return handled(handler, active);
  if (handler) return handled(String(await active.within(handler.call(await active.toolkit(), error))), active);
  const { call, environment } = active.request;
  const message = errorResult(call, error.message);
  return environment.handleToolErrors === false ? { kind: 'failed', message, error } : { kind: 'answered', message };
}

/** First the tool's own `handleToolError`, then its framework, then the route's `handleToolErrors`. */
async function textByPolicy(error: unknown, active: ActiveCall): Promise<string | undefined> {
  const own = active.tool?.options.handleToolError as ErrorPolicy | undefined;
  return (
    (await describe(error, own, { isCaught: error instanceof ToolException, self: () => active.toolkit() })) ??
    active.tool?.answerTo?.(error) ??
    describe(error, active.request.environment.handleToolErrors, { isCaught: true, self: () => undefined })
  );
}

/** The text for the model, or `undefined` if the policy does not cover the error. */
async function describe(
  error: unknown,
  policy: ErrorPolicy | undefined,
  { isCaught, self }: { isCaught: boolean; self: () => unknown },
): Promise<string | undefined> {
  if (policy === undefined || policy === false) return undefined;
  if (typeof policy === 'object') {
    const { on, message = true } = 'on' in policy ? policy : { on: policy, message: undefined };
    return describe(error, message, { isCaught: on.some((errorClass) => error instanceof errorClass), self });
  }
  if (!isCaught) return undefined;
  if (typeof policy === 'string') return policy;
  const { message } = Object(error) as { message?: unknown };
  const failure = typeof message === 'string' ? (error as Error) : new Error(String(error), { cause: error });
  if (policy === true) return excerpt(failure.message, MAX_MESSAGE_LENGTH) || FEEDBACK.failed;
  return String((await policy.call(await self(), failure)) ?? FEEDBACK.failed);
}

function handled(text: string, { request }: ActiveCall): Answered {
  return { ...refused(request.call, text), returned: { value: text } };
}

/** The error's own text goes to the caller alone. */
function unhandled(error: unknown, { request }: ActiveCall): Failed {
  return { kind: 'failed', message: errorResult(request.call, FEEDBACK.failed), error };
}
