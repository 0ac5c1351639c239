// OpenAI Agents SDK on the chat-completions model. Tracing is off and its exporter removed.
import {
  Agent,
  MemorySession,
  OpenAIChatCompletionsModel,
  Runner,
  setTraceProcessors,
  setTracingDisabled,
  tool,
} from '@openai/agents';
import OpenAI from 'openai';

setTracingDisabled(true);
setTraceProcessors([]);

export function create({ fetch, baseURL, model, tools, maxSteps, threads }) {
  const agent = new Agent({
    name: 'bench',
    model: new OpenAIChatCompletionsModel(new OpenAI({ apiKey: 'none', baseURL, fetch }), model),
    tools: tools.map((t) =>
      tool({
        name: t.name,
        description: t.description,
        parameters: t.schema,
        execute: (args, _context, details) => t.execute(args, details?.signal),
      }),
    ),
  });
  const runner = new Runner({ tracingDisabled: true });
  const sessions = new Map();
  const sessionFor = (id) => sessions.get(id) ?? sessions.set(id, new MemorySession()).get(id);
  return {
    async run({ prompt, stream = false, onText, signal, threadId }) {
      const result = await runner.run(agent, prompt, {
        stream,
        signal,
        maxTurns: maxSteps,
        session: threads ? sessionFor(threadId) : undefined,
      });
      if (stream) {
        for await (const event of result) {
          if (event.type === 'raw_model_stream_event' && event.data.type === 'output_text_delta')
            onText?.(event.data.delta);
        }
        await result.completed;
      }
      return result.finalOutput;
    },
  };
}
