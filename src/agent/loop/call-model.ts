import { untilAborted } from '../../async/abort';
import { UsageError } from '../../errors';
import type { ModelReply, ModelRequest, ToolChoice } from '../../models/chat-model';
import { Fitting } from './fitting';
import { counted, generate } from './generate';
import type { Listener, Run } from './run';

/** Asks the model for its next reply, and records it. If the provider refuses the messages, it asks again with less. */
export async function callModel(run: Run): Promise<void> {
  const { agent, conversation, environment, journal, listener, window } = run;
  const { signal } = environment;
  const { systemPrompt, serverTools, catalogue } = agent;
  if (listener?.drained) await untilAborted(Promise.resolve(listener.drained()), signal);

  const prompt =
    typeof systemPrompt === 'function'
      ? await untilAborted(Promise.resolve(systemPrompt(environment.context, environment.state())), signal)
      : systemPrompt;
  const system = window.systemMessages(prompt);
  const toolChoice = toolChoiceOf(run);
  const forced = typeof toolChoice === 'object' ? toolChoice.name : undefined;
  const tools = catalogue.constant ?? (await untilAborted(catalogue.choose(journal, environment, forced), signal));
  if (forced !== undefined && !tools.some(({ name }) => name === forced)) {
    throw new UsageError(`toolChoice names "${forced}", but the agent has no such tool, or it is not enabled.`);
  }

  const request: ModelRequest = { messages: [], tools, takenIds: conversation.transcript.callIds };
  if (signal) request.signal = signal;
  if (toolChoice) request.toolChoice = toolChoice;
  if (serverTools) request.serverTools = serverTools;
  if (agent.output) request.outputSchema = agent.output.jsonSchema;
  if (listener?.drained) request.onDelta = deltasTo(listener, signal);

  const fitting = new Fitting(run, { system, tools });
  if (fitting.isOverLimit()) await fitting.compact();
  const step = conversation.length;
  let reply: ModelReply;
  for (;;) {
    const messages = [...system, ...window.messages(fitting.view)];
    try {
      reply = await generate(run, run.model, {
        ...request,
        messages,
        tools: window.hasHandles ? catalogue.withReader(tools) : tools,
      });
      if (fitting.accepts(reply)) break;
    } catch (error) {
      if (!(await fitting.sendLess(error))) throw error;
    }
    listener?.live({ type: 'reset' });
  }
  const { message, finish, usage } = reply;
  await journal.append(...fitting.learnt(), {
    type: 'reply',
    step,
    at: Date.now(),
    message,
    finish,
    usage: counted(usage),
  });
}

function deltasTo(listener: Listener, signal: AbortSignal | undefined): ModelRequest['onDelta'] {
  return (delta) => {
    if (signal?.aborted) return undefined;
    listener.live(delta);
    return listener.drained!();
  };
}

function toolChoiceOf({ conversation, toolChoice }: Run): ToolChoice | undefined {
  const { answerOnly, hasCalled } = conversation.turn!;
  if (answerOnly) return 'none';
  return hasCalled && toolChoice && toolChoice !== 'none' ? 'auto' : toolChoice;
}
