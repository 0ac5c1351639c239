import { isPromise } from '../../async/promises';
import type { Awaitable } from '../../async/promises';
import { UsageError } from '../../errors';
import type { ExternalResult } from '../../messages/approval';
import { isContent } from '../../messages/content';
import type { Content, ToolCall, ToolMessage } from '../../messages/message';
import { Command } from '../../runtime/command';
import { withValues } from '../../runtime/state';
import { ToolResult } from '../../runtime/tool-result';
import { writeResult } from '../results/write-result';
import { PAUSED } from '../scan/scanned-tool';
import { outcomeOfError } from './error-policy';
import type { Executed } from './execute';
import { FEEDBACK } from './feedback';
import { refused } from './outcome';
import type { Answered, Outcome } from './outcome';
import type { Ready } from './prepare';

/**
 * The third stage: what the method gave becomes a result, a state update and perhaps the end of the run.
 * A method that returned has succeeded, whatever becomes of its value. It never rejects.
 */
export function finalise(executed: Executed): Awaitable<Outcome> {
  const { ready } = executed;
  const { active, tool, instance, call, args, note } = ready;
  if (executed.kind === 'threw') {
    const failing = outcomeOfError(executed.error, active);
    return failing.then((outcome) => (executed.isUnknown && outcome.kind !== 'stopped' ? asUnknown(outcome) : outcome));
  }
  const { value } = executed;
  if (value === PAUSED) return { kind: 'waiting', for: 'inner' };

  const message = success(call, FEEDBACK.unwritable);
  const outcome: Answered = { kind: 'answered', message, returned: { value }, data: undefined, isEmpty: false, note };
  try {
    const given =
      value instanceof Command ? commandMessage(value, call) : value instanceof ToolResult ? value : undefined;
    if (value instanceof Command) outcome.update = withValues({}, value.update ?? {});
    if (given?.artifact !== undefined) message.artifact = given.artifact;
    if (given && 'status' in given && given.status === 'error') message.status = 'error';
    const content = given ? given.content : value;
    if (typeof content === 'string' || (given && isContent(content) && content.length > 0)) {
      message.content = content as Content;
      return withDirect(outcome, ready);
    }
    const origin = { received: args, instance, method: tool.method, defaults: tool.serialization?.(), call: active };
    const writing = active.within(writeResult(content, origin), tool.options.timeoutMs);
    if (!isPromise(writing)) return withData(outcome, ready, writing);
    return Promise.resolve(writing)
      .then((data) => withData(outcome, ready, data))
      .catch((error: unknown) => unwritten(outcome, error));
  } catch (error) {
    return unwritten(outcome, error);
  }
}

function withData(outcome: Answered, ready: Ready, data: unknown): Awaitable<Outcome> {
  outcome.data = data;
  outcome.isEmpty = data === undefined;
  outcome.message.content = JSON.stringify(data) ?? FEEDBACK.acknowledged;
  return withDirect(outcome, ready);
}

function withDirect(outcome: Answered, { active, tool, instance }: Ready): Awaitable<Outcome> {
  const { returnDirect } = tool.options;
  if (!returnDirect || outcome.message.status === 'error') return outcome;
  const decide = async (): Promise<boolean> =>
    returnDirect === true || active.within(returnDirect.call(instance, outcome.returned!.value));
  return decide().then(
    (direct): Outcome => ({ ...outcome, direct }),
    (error: unknown) => ({ ...outcome, kind: 'failed', error }),
  );
}

function unwritten(outcome: Answered, error: unknown): Outcome {
  if (error instanceof UsageError) return { ...outcome, kind: 'failed', error };
  process.emitWarning(
    `${outcome.message.name} ran, but its result cannot be written as JSON: ${Object(error).message}`,
  );
  return outcome;
}

/** The outcome of a call that somebody else ran. */
export function outcomeOfExternal(call: ToolCall, result: ExternalResult): Answered {
  if ('error' in result) return refused(call, result.error);
  const { value } = result;
  if (typeof value === 'string') return { kind: 'answered', message: success(call, value) };
  const message = success(call, JSON.stringify(value) ?? FEEDBACK.acknowledged);
  return { kind: 'answered', message, data: value, isEmpty: value === undefined };
}

export function success({ id, name }: ToolCall, content: Content): ToolMessage {
  return { role: 'tool', toolCallId: id, name, content, status: 'success' };
}

function asUnknown<Result extends { message: ToolMessage }>(outcome: Result): Result {
  const { message } = outcome;
  if (message.outcome) return outcome;
  return { ...outcome, message: { ...message, content: FEEDBACK.unsure(String(message.content)), outcome: 'unknown' } };
}

function commandMessage({ update }: Command, { name }: ToolCall): Partial<ToolMessage> {
  const [message = {}, ...others] = update?.messages ?? [{ role: 'tool' }];
  if (others.length > 0 || ('role' in message && message.role !== 'tool')) {
    throw new UsageError(`The Command of ${name} may hold one message only: the tool message that is its result.`);
  }
  return message;
}
