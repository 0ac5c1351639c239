import { UsageError } from '../errors';
import { isContent } from '../messages/content';
import { toToolCall } from '../messages/tool-call';
import { untilAborted } from '../runtime/abort';
import { wrapped } from '../runtime/middleware';
import type { ToolCallRequest, ToolCallResult } from '../runtime/middleware';
import { CallLife, CallRuntime } from './call-runtime';
import type { CallOutcome, CallSite } from './call-site';
import { outcomeOfError } from './error-policy';

/** Middleware sees messages and errors. What else the pipeline found out, such as a state update, passes around it. */
export async function throughMiddleware(
  site: CallSite,
  settle: (site: CallSite) => Promise<CallOutcome>,
): Promise<CallOutcome> {
  const { call, environment } = site;
  const tool = site.tools.find(call.name);
  const life = new CallLife(environment.signal);
  const runtime = new CallRuntime(environment, life, site);
  let inner: CallOutcome | undefined;
  let interruption: { error: unknown } | undefined;

  async function core(request: ToolCallRequest): Promise<ToolCallResult> {
    const passed = request.call === call ? call : toToolCall({ ...request.call, id: call.id });
    inner = await settle({ ...site, call: passed }).catch((error: unknown) => {
      interruption = { error };
      throw error;
    });
    if (inner.failure) throw inner.failure.error;
    return inner.pending ? { ...inner.message, pending: true } : inner.message;
  }

  try {
    const chain = wrapped(environment.middleware, 'wrapToolCall', core);
    const result = await untilAborted(chain({ call, definition: tool?.definition, runtime }), environment.signal);
    if (interruption) throw interruption.error;
    return inner?.pending ? inner : withResult(inner, result, site);
  } catch (error) {
    if (interruption) throw interruption.error;
    environment.signal?.throwIfAborted();
    if (inner?.failure && inner.failure.error === error) return inner;
    const outcome = await outcomeOfError(error, site, tool);
    return inner?.message.outcome ? { ...outcome, message: { ...outcome.message, outcome: 'unknown' } } : outcome;
  } finally {
    life.end();
  }
}

function withResult(inner: CallOutcome | undefined, result: ToolCallResult, { call }: CallSite): CallOutcome {
  if (!isContent(result?.content)) {
    throw new UsageError('wrapToolCall must return a tool message, such as the one that next(request) gives.');
  }
  const { pending: _pending, ...fields } = result;
  const status = result.status === 'error' ? 'error' : 'success';
  const message: CallOutcome['message'] = { ...fields, role: 'tool', toolCallId: call.id, name: call.name, status };
  if (inner?.message.outcome) message.outcome = 'unknown';
  const returned = inner?.message.content === result.content ? inner.returned : { value: result.content };
  return { message, returned, update: inner?.update, direct: inner?.direct && status === 'success' };
}
