import { ModelError } from '../errors';
import { withUniqueIds } from '../messages/call-ids';
import type { AssistantMessage } from '../messages/message';
import { asTruncated, toToolCall } from '../messages/tool-call';
import { NO_USAGE } from '../messages/usage';
import type { Usage } from '../messages/usage';
import type { ModelDelta, ModelReply, ModelRequest } from '../models/chat-model';
import { untilAborted } from '../async/abort';
import { asOneOfTooMany, MAX_CALLS } from '../tools/parallel-calls';
import { fitBudget } from './context-budget';
import { generate } from './generate';
import type { Run } from './run';

const COUNTS = Object.keys(NO_USAGE) as (keyof Usage)[];
const FILTERED = "The provider's filter stopped the reply.";

/** Asks the model for its next reply, and records it. */
export async function callModel(run: Run): Promise<void> {
  const { agent, conversation, environment, journal, sink, window } = run;
  const { signal } = environment;
  const { systemPrompt, serverTools, catalogue } = agent;
  if (sink) await untilAborted(Promise.resolve(sink.drained()), signal);

  const prompt =
    typeof systemPrompt === 'function'
      ? await untilAborted(Promise.resolve(systemPrompt(environment.context, environment.state())), signal)
      : systemPrompt;
  const system = window.systemMessages(prompt);
  const chosen = catalogue.constant ?? (await untilAborted(catalogue.choose(run), signal));
  if (agent.budget) await fitBudget(run, { system, tools: catalogue.withReader(chosen) });
  const messages = [...system, ...window.messages()];
  const tools = window.hasHandles ? catalogue.withReader(chosen) : chosen;

  const step = conversation.length;
  const told = { text: false, reasoning: false };
  const onDelta = (delta: ModelDelta): Promise<void> | undefined => {
    if (signal?.aborted || delta.type === 'arguments') return undefined;
    if (delta.type === 'reset') told.text = told.reasoning = false;
    else told[delta.type] = true;
    environment.emit(delta);
    return sink?.drained();
  };
  const request: ModelRequest = { messages, tools };
  if (signal) request.signal = signal;
  if (sink) request.onDelta = onDelta;
  if (serverTools) request.serverTools = serverTools;
  if (agent.output) request.outputSchema = agent.output.jsonSchema;

  const beforeAttempt = (): void => {
    if (told.text || told.reasoning) void onDelta({ type: 'reset' });
  };
  const reply = await generate(run, request, { beforeAttempt });
  const message = checkedMessage(reply, run);
  const recording = journal.append({ type: 'reply', step, message, finish: reply.finish, usage: counted(reply.usage) });
  if (recording !== true) await recording;
  if (conversation.round?.step !== step) return;

  // A buffered reply, or a model that cannot stream, is told in one piece.
  const { reasoning, content, toolCalls = [] } = conversation.round.reply;
  if (reasoning && !told.reasoning) environment.emit({ type: 'reasoning', text: reasoning });
  if (content && !told.text) environment.emit({ type: 'text', text: content });
  for (const call of toolCalls) environment.emit({ type: 'tool_call', call });
}

/** Holds any model, the user's own too, to what the loop relies on. */
function checkedMessage(reply: ModelReply, { agent, conversation }: Run): AssistantMessage {
  if (typeof reply?.message !== 'object' || reply.message === null) {
    const provider = agent.model.info?.provider ?? 'custom';
    throw new ModelError('The model gave no message. generate must resolve to { message, usage, finish }.', {
      provider,
    });
  }
  const { toolCalls, approvalRequests, ...rest } = reply.message;
  const message: AssistantMessage = { ...rest, role: 'assistant', content: rest.content ?? '' };
  if (toolCalls?.length) {
    // One refused call stands for a flood of them, which would make every later request too large.
    const isFlood = toolCalls.length > MAX_CALLS;
    if (isFlood) delete message.provider;
    let calls = (isFlood ? [asOneOfTooMany(toolCalls[0])] : toolCalls).map(toToolCall);
    if (reply.finish === 'length') calls = calls.map(asTruncated);
    if (reply.finish === 'refusal') calls = calls.map((call) => ({ ...call, problem: call.problem ?? FILTERED }));
    message.toolCalls = withUniqueIds(calls, conversation.callIds);
  }
  if (approvalRequests?.length) message.approvalRequests = approvalRequests;
  return message;
}

/** Zeros are left out of the record. */
function counted(usage: Partial<Usage> | undefined): Partial<Usage> | undefined {
  let counts: Partial<Usage> | undefined;
  for (const name of COUNTS) if (Number(usage?.[name]) > 0) (counts ??= {})[name] = Number(usage![name]);
  return counts;
}
