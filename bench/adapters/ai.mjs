// Vercel AI SDK: ToolLoopAgent, which wraps generateText and streamText. No telemetry integration is registered.
import { createOpenAI } from '@ai-sdk/openai';
import { ToolLoopAgent, isStepCount, tool } from 'ai';

export function create({ fetch, baseURL, model, tools, maxSteps }) {
  const agent = new ToolLoopAgent({
    model: createOpenAI({ apiKey: 'none', baseURL, fetch }).chat(model),
    tools: Object.fromEntries(
      tools.map((t) => [
        t.name,
        tool({
          description: t.description,
          inputSchema: t.schema,
          execute: (args, { abortSignal }) => t.execute(args, abortSignal),
        }),
      ]),
    ),
    stopWhen: maxSteps && isStepCount(maxSteps),
  });
  return {
    async run({ prompt, stream, onText, signal }) {
      if (!stream) return (await agent.generate({ prompt, abortSignal: signal })).text;
      const result = await agent.stream({ prompt, abortSignal: signal });
      for await (const part of result.fullStream) {
        if (part.type === 'text-delta') onText?.(part.text);
        if (part.type === 'error') throw part.error;
      }
      return result.text;
    },
  };
}
