// To add a contestant: write adapters/<file>.mjs and list it here. An adapter exports
//
//   create({ fetch, baseURL, model, tools, maxSteps?, threads?, variant? }) => {
//     run({ prompt, stream?, onText?, signal?, threadId? }): Promise<string>   final text; rejects if the run fails
//   }
//
// A tool is { name, description, schema (zod), jsonSchema, execute(args, signal) }.
// With no maxSteps the library's default limit must apply. `threads` asks for the library's own store.
// Entries with `only` are opt-in variants, run just in the scenarios named.
export const contestants = [
  { id: 'floor', file: 'floor', packages: ['openai'] },
  { id: 'toolwright', file: 'toolwright', packages: ['toolwright'], threads: true },
  { id: 'toolwright-dto', file: 'toolwright', variant: 'dto', packages: ['toolwright'] },
  { id: 'runTools', file: 'run-tools', packages: ['openai', 'zod'] },
  { id: 'ai', file: 'ai', packages: ['ai', '@ai-sdk/openai', 'zod'] },
  { id: 'agents', file: 'openai-agents', packages: ['@openai/agents', 'openai', 'zod'], threads: true },
  {
    id: 'langchain',
    file: 'langchain',
    packages: ['langchain', '@langchain/core', '@langchain/openai', 'zod'],
    threads: true,
  },
  { id: 'runTools-parse', file: 'run-tools', variant: 'parse', only: ['faults'] },
];

/** Contestants for a scenario; ONLY=a,b in the environment narrows them. */
export const entrants = (scenario) =>
  contestants.filter(
    (c) => (c.only?.includes(scenario) ?? true) && (process.env.ONLY?.split(',').includes(c.id) ?? true),
  );

/** Imports the adapter and returns (scriptedModel, options) => agent. */
export async function load(id) {
  const { file, variant } = contestants.find((c) => c.id === id);
  const { baseURL, modelName } = await import('./model.mjs');
  const { create } = await import(`./adapters/${file}.mjs`);
  return (model, options) => create({ fetch: model.fetch, baseURL, model: modelName, variant, ...options });
}
