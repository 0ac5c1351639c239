import { ToolwrightError, UsageError } from '../errors';
import { isContent } from '../messages/content';
import type { Content, ToolMessage } from '../messages/message';
import { Command } from '../runtime/command';
import { withValues } from '../runtime/state';
import { ToolResult } from '../runtime/tool-result';
import type { CallOutcome } from './call-site';
import { outcomeOfError } from './error-policy';
import { FEEDBACK } from './feedback';
import type { AdmittedCall } from './run-method';
import { toJsonValue } from './results/to-json-value';

/** Turns what a method returned into its result, its state update, and whether it ends the run. */
export function outcomeOfValue(value: unknown, admitted: AdmittedCall): CallOutcome | Promise<CallOutcome> {
  const { site, tool, instance, life } = admitted;
  const returned = { value };
  let outcome: CallOutcome;
  try {
    outcome = { message: messageOf(value, admitted), returned };
    if (value instanceof Command) outcome.update = withValues({}, value.update ?? {});
  } catch (error) {
    return outcomeOfError(error, site, tool).then((failed) => ({ ...failed, returned }));
  }

  const { returnDirect } = tool.options;
  if (!returnDirect || outcome.message.status === 'error') return outcome;
  const decide = async (): Promise<boolean> => returnDirect === true || life.within(returnDirect.call(instance, value));
  return decide().then(
    (direct) => ({ ...outcome, direct }),
    // The method did its work, so its result stands.
    (error: unknown) => ({ ...outcome, failure: { error } }),
  );
}

function messageOf(value: unknown, admitted: AdmittedCall): ToolMessage {
  const { id: toolCallId, name } = admitted.site.call;
  const given =
    value instanceof Command ? commandMessage(value, name) : value instanceof ToolResult ? value : undefined;
  const hasParts = given && isContent(given.content) && given.content.length > 0;
  const content = hasParts ? (given.content as Content) : contentOf(given ? given.content : value, admitted);
  const status = given && 'status' in given && given.status === 'error' ? 'error' : 'success';
  const message: ToolMessage = { role: 'tool', toolCallId, name, content, status };
  if (given?.artifact !== undefined) message.artifact = given.artifact;
  return message;
}

function commandMessage({ update }: Command, name: string): Partial<ToolMessage> {
  const [message = {}, ...others] = update?.messages ?? [{ role: 'tool' }];
  if (others.length > 0 || ('role' in message && message.role !== 'tool')) {
    throw new UsageError(`The Command of ${name} may hold one message only: the tool message that is its result.`);
  }
  return message;
}

function contentOf(value: unknown, { site, args }: AdmittedCall): string {
  if (typeof value === 'string') return value;
  try {
    return JSON.stringify(toJsonValue(value, args)) ?? FEEDBACK.acknowledged;
  } catch (cause) {
    const why = (cause as Error | undefined)?.message;
    throw new ToolwrightError(`${site.call.name} ran, but its result cannot be written as JSON: ${why}`, { cause });
  }
}
