import { ModelError } from '../errors';
import { callIdsIn, withUniqueIds } from '../messages/call-ids';
import { isContent, textOf } from '../messages/content';
import type { AssistantMessage, ToolCall } from '../messages/message';
import { asOneOfTooMany, asTruncated, isReadCall, MAX_CALLS, toToolCall, withProblem } from '../messages/tool-call';
import type { ChatModel, FinishReason, ModelReply, ModelRequest } from './chat-model';
import { alwaysThinks, mayHoldReasoning, ReasoningReader } from './reasoning-reader';
import { meantName } from './tool-names';

const NO_CALLS_ALLOWED = 'No tool may be called now. Answer in text.';

/**
 * Holds a reply, whoever made it, to what an agent relies on: its text has no reasoning, its calls have plain names,
 * read arguments and ids of their own, and no call of a cut or refused reply can run.
 * The reply is never changed, and one that is settled already is given back as it is.
 */
export function settleReply(reply: ModelReply, request: ModelRequest, info?: ChatModel['info']): ModelReply {
  const given = reply?.message;
  if (typeof given !== 'object' || given === null) {
    throw new ModelError('The model gave no message. generate must resolve to { message, usage, finish }.', {
      provider: info?.provider ?? 'custom',
    });
  }
  const isStopped = reply.finish === 'refusal' || reply.finish === 'length';
  // A filter may have stopped the reply anywhere, and the run ends with it.
  const calls = reply.finish !== 'refusal' && given.toolCalls?.length ? given.toolCalls : undefined;
  const finish: FinishReason = isStopped ? reply.finish : calls ? 'tool_calls' : 'stop';

  let message = withText(given);
  if (mayHoldReasoning(message.content) || finish === 'length') {
    message = withReasoningApart({ ...reply, message, finish }, info);
  }
  const toolCalls = calls && settledCalls(calls, finish, request);
  if (toolCalls !== message.toolCalls) message = toolCalls ? { ...message, toolCalls } : without(message, 'toolCalls');
  if (calls && calls.length > MAX_CALLS) message = without(message, 'provider');
  if (message.approvalRequests !== undefined && (isStopped || !message.approvalRequests?.length)) {
    message = without(message, 'approvalRequests');
  }
  return message === given && finish === reply.finish ? reply : { ...reply, message, finish };
}

/** How a reply ended, for a `ReasoningReader`. Where the provider counted reasoning apart, cut text is the answer's. */
export function endingOf({ finish, message, usage }: ModelReply): Parameters<ReasoningReader['end']>[0] {
  if (finish === 'stop') return 'answer';
  return finish === 'length' && !message.toolCalls?.length && !usage?.reasoningTokens ? 'cut' : 'other';
}

function withText(message: AssistantMessage): AssistantMessage {
  const { role, content } = message;
  if (role === 'assistant' && typeof content === 'string') return message;
  return { ...message, role: 'assistant', content: isContent(content) ? textOf(content) : String(content ?? '') };
}

function withReasoningApart(reply: ModelReply, info: ChatModel['info']): AssistantMessage {
  const { message } = reply;
  const reader = new ReasoningReader(alwaysThinks(info?.model));
  if (message.reasoning) reader.readReasoning(message.reasoning);
  reader.readText(message.content);
  reader.end(endingOf(reply));
  const { text, reasoning } = reader;
  return text === message.content ? message : { ...message, content: text, ...(reasoning && { reasoning }) };
}

function settledCalls(given: ToolCall[], finish: FinishReason, request: ModelRequest): ToolCall[] {
  // One refused call stands for a flood of them, which would make every later request too large.
  const calls = (given.length > MAX_CALLS ? [asOneOfTooMany(given[0])] : given).map((written) => {
    let call = isReadCall(written) ? written : toToolCall(written);
    const name = meantName(call.name, request.tools);
    if (name !== call.name) call = { ...call, name };
    if (finish === 'length') return asTruncated(call);
    return request.toolChoice === 'none' ? withProblem(call, NO_CALLS_ALLOWED) : call;
  });
  const unique = withUniqueIds(calls, request.takenIds ?? callIdsIn(request.messages));
  return unique.every((call, index) => call === given[index]) ? given : unique;
}

function without(message: AssistantMessage, field: 'toolCalls' | 'approvalRequests' | 'provider'): AssistantMessage {
  const { [field]: _dropped, ...rest } = message;
  return rest;
}
