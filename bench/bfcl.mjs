// How often the right method runs with the right arguments, with a real model on a local Ollama.
//
//   OLLAMA_BASE_URL=http://127.0.0.1:11434/v1 node bfcl.mjs MODEL [tune|report] [COUNT]
//
// The single-call cases of BFCL are put in a fixed order. The first 20 are for tuning, and figures come from the rest.
// ONLY=a,b narrows the libraries.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { createAgent, createTool, initChatModel } from 'toolwright';
import { z } from 'zod';
import * as ai from './adapters/ai.mjs';
import * as langchain from './adapters/langchain.mjs';

const TUNING_CASES = 20;
const MAX_REQUESTS = 3;
const SAMPLING = { temperature: 0, seed: 1, max_tokens: 160 };

const [model, part = 'report', count = 60] = process.argv.slice(2);
const baseURL = process.env.OLLAMA_BASE_URL;
if (!model || !baseURL) throw new Error('usage: OLLAMA_BASE_URL=… node bfcl.mjs MODEL [tune|report] [COUNT]');
process.env.LANGSMITH_TRACING = 'false';

const libraries = {
  toolwright({ fetch, tools }) {
    const agent = createAgent({
      model: initChatModel(`ollama:${model}`, { baseURL, fetch }),
      toolkits: tools.map(({ name, description, jsonSchema, execute }) =>
        createTool({ name, description, schema: jsonSchema, run: execute }),
      ),
    });
    return { run: ({ prompt, signal }) => agent.invoke(prompt, { signal }) };
  },
  ai: ai.create,
  langchain: langchain.create,
};

const hash = (text) => createHash('sha1').update(text).digest('hex');
const results = new URL('results/bfcl/', import.meta.url);
mkdirSync(results, { recursive: true });

async function post(body) {
  const response = await fetch(`${baseURL}/chat/completions`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`Ollama answered ${response.status}: ${await response.text()}`);
  return response.json();
}

/** A prompt is answered once, so libraries that put the same words before the model get the same reply. */
async function complete(request) {
  const body = { ...request, ...SAMPLING };
  const prompt = (await post({ ...body, _debug_render_only: true }))._debug_info.rendered_template;
  const file = new URL(`${hash(JSON.stringify([model, SAMPLING, prompt]))}.json`, results);
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await post(body)));
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** As in BFCL, case, spaces and some punctuation in a text do not count. */
const plain = (value) =>
  JSON.parse(JSON.stringify(value ?? null), (_, part) =>
    typeof part === 'string' ? part.toLowerCase().replace(/[ ,./\-_*^]/g, '') : part,
  );

function isRight(ran, { tools, calls: [expected] }) {
  const { properties } = tools.find(({ name }) => name === expected.name).parameters;
  const matches = ([key, value]) => isDeepStrictEqual(plain(ran.args[key] ?? properties[key]?.default), plain(value));
  return ran.name === expected.name && Object.entries(expected.args).every(matches);
}

/** Ends with the first round in which a method runs. Until then, a library may give feedback and ask again. */
async function attempt(create, entry) {
  const tally = { requests: 0, tokens: 0, ran: [] };
  const controller = new AbortController();
  let outage;
  async function counted(url, init) {
    if (!String(url).endsWith('/chat/completions')) return fetch(url, init);
    if (tally.ran.length > 0 || tally.requests === MAX_REQUESTS) controller.abort();
    controller.signal.throwIfAborted();
    const reply = await complete(JSON.parse(init.body)).catch((error) => controller.abort((outage = error)));
    controller.signal.throwIfAborted();
    tally.requests++;
    tally.tokens += reply.usage.total_tokens;
    return Response.json(reply);
  }
  const tools = entry.tools.map(({ name, description, parameters }) => ({
    name: name.replaceAll('.', '_'),
    description,
    jsonSchema: parameters,
    schema: z.fromJSONSchema(parameters),
    execute: (args) => (tally.ran.push({ name, args }), 'Done.'),
  }));
  const agent = create({ fetch: counted, baseURL, model, tools });
  await agent.run({ prompt: entry.question, signal: controller.signal }).catch((error) => {
    if (!controller.signal.aborted) tally.error = error.message;
  });
  if (outage) throw outage;
  const outcome = tally.ran.length === 0 ? 'none' : tally.ran.every((ran) => isRight(ran, entry)) ? 'right' : 'wrong';
  return { outcome, ...tally };
}

const data = process.env.TOOLWRIGHT_DATA_DIR ?? new URL('../../shared/data', import.meta.url).pathname;
const ordered = readFileSync(`${data}/bfcl/cases.jsonl`, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .filter(({ category }) => !category.startsWith('parallel'))
  .sort((one, other) => hash(one.id).localeCompare(hash(other.id)));
const cases = (part === 'tune' ? ordered.slice(0, TUNING_CASES) : ordered.slice(TUNING_CASES)).slice(0, Number(count));

const totals = {};
for (const entry of cases) {
  for (const [library, create] of Object.entries(libraries)) {
    if (process.env.ONLY && !process.env.ONLY.split(',').includes(library)) continue;
    const result = await attempt(create, entry);
    if (part === 'tune') console.error(entry.id, library, JSON.stringify({ ...result, expected: entry.calls[0] }));
    else console.error(entry.id, library);
    const total = (totals[library] ??= { cases: cases.length, right: 0, wrong: 0, none: 0, requests: 0, tokens: 0 });
    total[result.outcome]++;
    total.requests += result.requests;
    total.tokens += result.tokens;
  }
}
console.table(totals);
