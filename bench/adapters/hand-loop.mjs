// The minimal loop behind `floor`: no validation, no error handling, no default limit.
export function handLoop(send, { model, tools, maxSteps = Infinity }) {
  const byName = new Map(tools.map((t) => [t.name, t]));
  const specs = tools.map((t) => ({
    type: 'function',
    function: { name: t.name, description: t.description, parameters: t.jsonSchema },
  }));

  async function collect(chunks, onText) {
    const message = { role: 'assistant', content: '' };
    for await (const chunk of chunks) {
      const delta = chunk.choices[0]?.delta;
      if (delta?.content) {
        message.content += delta.content;
        onText?.(delta.content);
      }
      for (const part of delta?.tool_calls ?? []) {
        const call = ((message.tool_calls ??= [])[part.index] ??= {
          id: part.id,
          type: 'function',
          function: { name: part.function.name, arguments: '' },
        });
        call.function.arguments += part.function.arguments;
      }
    }
    return message;
  }

  return {
    async run({ prompt, stream = false, onText, signal }) {
      const messages = [{ role: 'user', content: prompt }];
      for (let step = 0; step < maxSteps; step++) {
        const reply = await send({ model, messages, tools: specs, stream }, signal);
        const message = stream ? await collect(reply, onText) : reply.choices[0].message;
        messages.push(message);
        if (!message.tool_calls?.length) return message.content;
        const results = message.tool_calls.map(async ({ id, function: fn }) => {
          const output = await byName.get(fn.name).execute(JSON.parse(fn.arguments), signal);
          return {
            role: 'tool',
            tool_call_id: id,
            content: typeof output === 'string' ? output : JSON.stringify(output),
          };
        });
        messages.push(...(await Promise.all(results)));
      }
      throw new Error('step limit');
    },
  };
}
