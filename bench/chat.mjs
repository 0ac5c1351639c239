// The chat endpoint beside the AI SDK's own streamText and UI response: CPU for one reply. Then its memory for open streams.
// Each contestant has its own process, and both read the same scripted model through an in-process fetch.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as post } from 'node:http';
import { baseURL, modelName, scriptedModel } from './model.mjs';

const DELTAS = [20, 200, 2000];
const SAMPLES = 9;
const STREAMS = [250, 500, 1000];
const WORD = 'word,';

const bodyFor = (id) =>
  JSON.stringify({
    id,
    trigger: 'submit-message',
    messages: [{ id: 'u', role: 'user', parts: [{ type: 'text', text: 'Hi' }] }],
  });
const POST = { method: 'POST', headers: { 'content-type': 'application/json' } };

const CONTESTANTS = {
  // It also authenticates, and stores the thread in memory.
  async toolwright(fetch) {
    const { createAgent, initChatModel, InMemoryThreads } = await import('toolwright');
    const { createChatHandler } = await import('toolwright/chat');
    const model = initChatModel(`compatible:${modelName}`, { apiKey: 'none', baseURL, fetch });
    const agent = createAgent({ model, threads: new InMemoryThreads(), scope: ({ user }) => [user] });
    return createChatHandler(agent, { context: () => ({ user: 'u1' }) });
  },
  // It stores nothing.
  async 'AI SDK'(fetch) {
    const { convertToModelMessages, streamText } = await import('ai');
    const { createOpenAI } = await import('@ai-sdk/openai');
    const model = createOpenAI({ apiKey: 'none', baseURL, fetch }).chat(modelName);
    return {
      async fetch(request) {
        const messages = await convertToModelMessages((await request.json()).messages);
        return streamText({ model, messages }).toUIMessageStreamResponse();
      },
    };
  },
};

/** Answers the parent's orders, in a process of its own. */
async function serve(name) {
  let fetch;
  const handler = await CONTESTANTS[name]((...args) => fetch(...args));
  const open = [];
  let serial = 0;
  const speak = (stream, count) => {
    const event = `data: ${JSON.stringify({ id: 'c', choices: [{ index: 0, delta: { content: WORD } }] })}\n\n`;
    for (let said = 0; said < count; said++) stream.enqueue(Buffer.from(event));
  };
  const orders = {
    async cpu(deltas) {
      const reply = { text: WORD.repeat(deltas), deltaSize: WORD.length };
      fetch = scriptedModel(() => reply).fetch;
      const [replies, texts, start] = [4000 / deltas, [], process.cpuUsage()];
      for (let count = 0; count < replies; count++) {
        const request = new Request('http://127.0.0.1/api/chat', { ...POST, body: bodyFor(`t${serial++}`) });
        texts.push(await (await handler.fetch(request)).text());
      }
      const { user, system } = process.cpuUsage(start);
      for (const text of texts) assert(text.split(WORD).length === deltas + 1 && text.includes('"finish"'));
      return (user + system) / 1000 / replies;
    },
    async listen() {
      const start = (stream) => (open.push(stream), speak(stream, 1));
      fetch = async () =>
        new Response(new ReadableStream({ start }), { headers: { 'content-type': 'text/event-stream' } });
      const server = createServer(handler.handle).listen(0, '127.0.0.1');
      await once(server, 'listening');
      return server.address().port;
    },
    speak: (count) => open.map((stream) => speak(stream, count)).length,
    async memory() {
      for (let round = 0; round < 3; round++) await new Promise(setImmediate).then(globalThis.gc);
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return heapUsed + arrayBuffers;
    },
  };
  process.on('message', async ([order, value]) => process.send(await orders[order](value)));
  process.on('disconnect', () => process.exit());
  process.send('ready');
}

async function start(name) {
  const child = fork(new URL(import.meta.url), [name], { execArgv: ['--expose-gc'] });
  child.on('exit', (code) => code && process.exit(code));
  const answer = async () => (await once(child, 'message'))[0];
  await answer();
  return { ask: (...order) => (child.send(order), answer()), stop: () => child.disconnect() };
}

async function cpuRows() {
  const children = await Promise.all(Object.keys(CONTESTANTS).map(start));
  const rows = {};
  for (const deltas of DELTAS) {
    const samples = children.map(() => []);
    for (let round = -3; round < SAMPLES; round++) {
      for (const [index, child] of children.entries()) {
        const ms = await child.ask('cpu', deltas);
        if (round >= 0) samples[index].push(ms);
      }
    }
    const [ours, theirs] = samples.map((list) => list.sort((a, b) => a - b)[SAMPLES >> 1]);
    rows[`${deltas} deltas`] = {
      'toolwright, ms': +ours.toFixed(2),
      'AI SDK, ms': +theirs.toFixed(2),
      ratio: +(ours / theirs).toFixed(2),
    };
  }
  children.forEach(({ stop }) => stop());
  return rows;
}

/** Kilobytes for each further stream, as their number grows and then as they go on. The first 50 are the warm-up. */
async function memoryRow() {
  const child = await start('toolwright');
  const port = await child.ask('listen');
  const clients = [];
  const connect = async () => {
    const request = post({ ...POST, host: '127.0.0.1', port, path: '/api/chat', agent: false }).end(
      bodyFor(`s${clients.length}`),
    );
    const [response] = await once(request, 'response');
    let text = '';
    response.on('data', (bytes) => (text += bytes)).on('error', () => {});
    const hear = async (count) => {
      while (text.split(WORD).length <= count) await once(response, 'data');
    };
    clients.push(hear);
    await hear(1);
  };
  const openUpTo = async (count) => {
    while (clients.length < count) await connect();
    return child.ask('memory');
  };
  const WARM = 50;
  const base = await openUpTo(WARM);
  const row = {};
  const each = (bytes) => +((bytes - base) / (clients.length - WARM) / 1024).toFixed(1);
  for (const count of STREAMS) row[`${count} streams`] = each(await openUpTo(count));
  for (let said = 50; said <= 200; said += 50) {
    await child.ask('speak', 50);
    for (const hear of clients) await hear(1 + said);
  }
  row['after 200 more deltas each'] = each(await child.ask('memory'));
  child.stop();
  return row;
}

if (process.argv[2]) await serve(process.argv[2]);
else {
  console.log(`CPU for one reply, on Node ${process.versions.node}`);
  console.table(await cpuRows());
  console.log('Live memory for each open stream, in KB');
  console.table(await memoryRow());
}
