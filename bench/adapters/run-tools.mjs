// openai's chat.completions.runTools. Tools use zodFunction; variant 'parse' uses { parse, function } instead.
import OpenAI from 'openai';
import { zodFunction } from 'openai/helpers/zod';

export function create({ fetch, baseURL, model, tools, maxSteps, variant }) {
  const client = new OpenAI({ apiKey: 'none', baseURL, fetch });
  const runnable = tools.map(({ name, description, schema, jsonSchema, execute }) => {
    const common = { name, description, function: (args, runner) => execute(args, runner.controller.signal) };
    return variant === 'parse'
      ? {
          type: 'function',
          function: { ...common, parameters: jsonSchema, parse: (text) => schema.parse(JSON.parse(text)) },
        }
      : zodFunction({ ...common, parameters: schema });
  });
  return {
    async run({ prompt, stream = false, onText, signal }) {
      const runner = client.chat.completions.runTools(
        { model, messages: [{ role: 'user', content: prompt }], tools: runnable, stream },
        { maxChatCompletions: maxSteps, signal },
      );
      if (stream && onText) runner.on('content', (delta) => onText(delta));
      return runner.finalContent();
    },
  };
}
