// LangChain createAgent. Streams with streamMode 'messages'.
import { MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';

export function create({ fetch, baseURL, model, tools, maxSteps, threads }) {
  const checkpointer = threads === true ? new MemorySaver() : threads;
  const agent = createAgent({
    model: new ChatOpenAI({ model, apiKey: 'none', useResponsesApi: false, configuration: { baseURL, fetch } }),
    tools: tools.map((t) =>
      tool((args, config) => t.execute(args, config.signal), {
        name: t.name,
        description: t.description,
        schema: t.schema,
      }),
    ),
    checkpointer,
  });
  return {
    async run({ prompt, stream, onText, signal, threadId }) {
      const input = { messages: [{ role: 'user', content: prompt }] };
      const config = {
        signal,
        ...(maxSteps && { recursionLimit: 2 * maxSteps + 1 }),
        ...(threads && { configurable: { thread_id: threadId } }),
      };
      if (!stream) return (await agent.invoke(input, config)).messages.at(-1).text;
      let state;
      for await (const [mode, data] of await agent.stream(input, { ...config, streamMode: ['messages', 'values'] })) {
        if (mode === 'values') state = data;
        else if (data[0].type === 'ai' && data[0].text) onText?.(data[0].text);
      }
      return state.messages.at(-1).text;
    },
  };
}
