import type { ErrorPolicy } from '../decorators/tool-options';
import { ToolException, UnknownOutcomeException, UsageError } from '../errors';
import type { ToolInputError } from '../errors';
import { excerpt } from '../json/excerpt';
import type { CallOutcome, CallSite } from './call-site';
import { errorResult, FEEDBACK, unknownResult } from './feedback';
import type { ScannedTool } from './scan/scanned-tool';

const MAX_MESSAGE_LENGTH = 8000;

/** What becomes of an error from a tool: first its own `handleToolError`, then the route's `handleToolErrors`. */
export async function outcomeOfError(
  error: unknown,
  site: CallSite,
  tool: ScannedTool | undefined,
): Promise<CallOutcome> {
  if (error instanceof UsageError) return unhandled(error, site);
  if (error instanceof UnknownOutcomeException)
    return { message: unknownResult(site.call, FEEDBACK.unsure(error.message)) };
  try {
    const own = tool?.options.handleToolError as ErrorPolicy | undefined;
    const text =
      (await describe(error, own, { isCaught: error instanceof ToolException, self: () => tool?.instance() })) ??
      (await describe(error, site.environment.handleToolErrors, { isCaught: true, self: () => undefined }));
    return text === undefined ? unhandled(error, site) : handled(text, site);
  } catch (handlerError) {
    return unhandled(handlerError, site);
  }
}

/** What becomes of a bad call. The model is told, unless `handleToolErrors` is `false`. */
export async function outcomeOfBadCall(
  error: ToolInputError,
  site: CallSite,
  tool?: ScannedTool,
): Promise<CallOutcome> {
  const handler = tool?.options.handleValidationError;
  if (typeof handler === 'string') return handled(handler, site);
  if (handler) return handled(String(await handler.call(tool.instance(), error)), site);
  const message = errorResult(site.call, error.message);
  return site.environment.handleToolErrors === false ? { message, failure: { error } } : { message };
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
  return String((await policy.call(self(), failure)) ?? FEEDBACK.failed);
}

function handled(text: string, { call }: CallSite): CallOutcome {
  return { message: errorResult(call, text), returned: { value: text } };
}

/** The error's own text goes to the caller alone. */
function unhandled(error: unknown, { call }: CallSite): CallOutcome {
  return { message: errorResult(call, FEEDBACK.failed), failure: { error } };
}
