// toolwright under default settings, with full validation. Each tool is a class with @Arg parameters, or with a
// class-validator DTO in the variant 'dto'. Node has no decorator syntax, so the decorators are called as a compiler would.
// A tool gets the runtime only if it takes a signal.
import { Arg, Args, createAgent, initChatModel, InjectRuntime, InMemoryThreads, Tool } from 'toolwright';

const TYPES = { string: String, number: Number };

function withArgs(Toolkit, { jsonSchema, execute }) {
  const names = Object.keys(jsonSchema.properties);
  Toolkit.prototype.run = (...values) => {
    const args = {};
    names.forEach((name, index) => (args[name] = values[index]));
    return execute(args, values[names.length]?.signal);
  };
  names.forEach((name, index) =>
    Arg(name, { type: () => TYPES[jsonSchema.properties[name].type] })(Toolkit.prototype, 'run', index),
  );
  if (execute.length > 1) InjectRuntime()(Toolkit.prototype, 'run', names.length);
}

function withSchema(Toolkit, { execute }, schema) {
  Toolkit.prototype.run = (...[args, runtime]) => execute(args, runtime?.signal);
  Args(schema)(Toolkit.prototype, 'run', 0);
  if (execute.length > 1) InjectRuntime()(Toolkit.prototype, 'run', 1);
}

function dtoOf({ properties }) {
  const { IsNumber, IsString } = process.getBuiltinModule('node:module').createRequire(import.meta.url)(
    'class-validator',
  );
  class Dto {}
  for (const [name, { type }] of Object.entries(properties))
    (type === 'string' ? IsString : IsNumber)()(Dto.prototype, name);
  return Dto;
}

export function toolkitOf(tool, variant) {
  class Toolkit {}
  const isFlat = Object.values(tool.jsonSchema.properties).every(({ type }) => type in TYPES);
  if (!isFlat) withSchema(Toolkit, tool, tool.schema);
  else if (variant === 'dto') withSchema(Toolkit, tool, dtoOf(tool.jsonSchema));
  else withArgs(Toolkit, tool);
  Tool({ name: tool.name, description: tool.description })(Toolkit.prototype, 'run');
  return Toolkit;
}

export function create({ fetch, baseURL, model, tools, maxSteps, threads, variant }) {
  const storage = threads === true ? new InMemoryThreads() : threads;
  const agent = createAgent({
    model: initChatModel(`compatible:${model}`, { apiKey: 'none', baseURL, fetch }),
    toolkits: tools.map((tool) => toolkitOf(tool, variant)),
    maxSteps,
    threads: storage,
  });
  return {
    async run({ prompt, stream, onText, signal, threadId }) {
      if (!stream) return (await agent.invoke(prompt, { signal, threadId })).output;
      for await (const event of agent.stream(prompt, { signal, threadId })) {
        if (event.type === 'text') onText?.(event.text);
        if (event.type === 'done') return event.result.output;
      }
    },
  };
}
