// npm run bench   For how many of the BFCL questions an agent's first request has every tool that the question needs,
// by words alone and with all-MiniLM-L6-v2. It needs `npm run build` and the test data, and downloads the model.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { env, pipeline } from '@huggingface/transformers';

const require = createRequire(new URL('../../', import.meta.url));
const { createAgent, createTool } = require('toolwright');
const { scriptedModel } = require('toolwright/testing');

const data = process.env.TOOLWRIGHT_DATA_DIR ?? path.join(import.meta.dirname, '../../../shared/data');
const cases = fs.readFileSync(path.join(data, 'bfcl/cases.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);

const portable = new Map();
const tools = new Map();
for (const { name: given, description, parameters: schema } of cases.flatMap(({ tools }) => tools)) {
  if (portable.has(given)) continue;
  let name = given.replaceAll('.', '_');
  while (tools.has(name)) name += '_';
  portable.set(given, name);
  tools.set(name, createTool({ name, description, schema, run() {} }));
}

env.cacheDir = path.join(os.tmpdir(), 'toolwright-embeddings');
const file = path.join(env.cacheDir, 'vectors.json');
const vectors = new Map(fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : []);
const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', { dtype: 'fp32' });
async function embed(texts) {
  for (const text of texts) {
    if (!vectors.has(text)) vectors.set(text, (await extract(text, { pooling: 'mean', normalize: true })).tolist()[0]);
  }
  return texts.map((text) => vectors.get(text));
}

async function recall(toolSearch) {
  const model = scriptedModel(() => 'ok');
  const agent = createAgent({ model, toolkits: [...tools.values()], toolSearch });
  const hits = [0, 0];
  for (const [index, { question, calls }] of cases.entries()) {
    await agent.invoke(question);
    const offered = model.requests.at(-1).tools.map(({ name }) => name);
    assert(offered.length <= 11, 'More than search_tools and 10 matches were offered.');
    if (calls.every(({ name }) => offered.includes(portable.get(name)))) hits[index % 2]++;
  }
  const share = (count) => `${((200 * count) / cases.length).toFixed(2)}% (${count} of ${cases.length / 2})`;
  // Settings are chosen on the first, third, fifth… question. The others are for reporting only.
  return { tuning: share(hits[0]), heldOut: share(hits[1]) };
}

console.table({ words: await recall(true), 'words and meaning': await recall({ embed }) });
fs.writeFileSync(file, JSON.stringify([...vectors]));
