// A scripted OpenAI-compatible chat-completions model behind an in-process fetch.
//
// A reply is { text?, reasoning?, calls?: [{ id, name, args, delayMs? }], finish?, deltaSize?, cut? }.
//   args       the raw argument string, so it can be broken on purpose
//   deltaSize  characters per streamed delta (default: all in one)
//   delayMs    pause in the stream before this call
//   cut        close the stream with no finish_reason and no [DONE]
// Requests are never parsed and each reply object is encoded once, so the model costs little CPU.
import { setTimeout as sleep } from 'node:timers/promises';

export const baseURL = 'http://127.0.0.1/v1';
export const modelName = 'scripted';

const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
const encoder = new TextEncoder();
let serial = 0;

const head = (object) => ({ id: `chatcmpl-${++serial}`, object, created: 1, model: modelName });
const finishOf = (reply) => reply.finish ?? (reply.calls ? 'tool_calls' : 'stop');

function* slices(text = '', size = text.length) {
  for (let i = 0; i < text.length; i += size) yield text.slice(i, i + size);
}

function once(encode) {
  const cache = new WeakMap();
  return (reply) => cache.get(reply) ?? cache.set(reply, encode(reply)).get(reply);
}

const asJson = once((reply) => {
  const message = {
    role: 'assistant',
    content: reply.text ?? null,
    reasoning_content: reply.reasoning,
    tool_calls: reply.calls?.map(({ id, name, args }) => ({
      id,
      type: 'function',
      function: { name, arguments: args },
    })),
  };
  const choices = [{ index: 0, message, finish_reason: finishOf(reply) }];
  return encoder.encode(JSON.stringify({ ...head('chat.completion'), choices, usage }));
});

// One network chunk per SSE event; a number in the list is a pause in ms.
const asEvents = once((reply) => {
  const base = head('chat.completion.chunk');
  const events = [];
  const send = (data) => events.push(encoder.encode(`data: ${data}\n\n`));
  const delta = (delta, finish_reason = null) =>
    send(JSON.stringify({ ...base, choices: [{ index: 0, delta, finish_reason }] }));

  delta({ role: 'assistant', content: '' });
  for (const reasoning_content of slices(reply.reasoning, reply.deltaSize)) delta({ reasoning_content });
  for (const content of slices(reply.text, reply.deltaSize)) delta({ content });
  reply.calls?.forEach(({ id, name, args, delayMs }, index) => {
    if (delayMs) events.push(delayMs);
    delta({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
    for (const part of slices(args, reply.deltaSize)) delta({ tool_calls: [{ index, function: { arguments: part } }] });
  });
  if (!reply.cut) {
    delta({}, finishOf(reply));
    send(JSON.stringify({ ...base, choices: [], usage }));
    send('[DONE]');
  }
  return events;
});

function eventStream(events, onEnd) {
  let i = 0;
  const next = (controller) => {
    if (i === events.length) return (onEnd?.(), controller.close());
    const event = events[i++];
    if (typeof event === 'number') return sleep(event).then(() => next(controller));
    controller.enqueue(event);
  };
  return new ReadableStream({ pull: next });
}

/** `script` is a list of replies, or (requestIndex, rawBody) => reply. */
export function scriptedModel(script, { record = false, onStreamEnd } = {}) {
  const model = {
    count: 0,
    lastBody: '',
    bodies: [],
    async fetch(url, { body, signal }) {
      if (String(url) !== `${baseURL}/chat/completions`) throw new Error(`unexpected URL ${url}`);
      signal?.throwIfAborted();
      model.lastBody = body;
      if (record) model.bodies.push(body);
      const index = model.count++;
      const reply = await (Array.isArray(script) ? script[index] : script(index, body));
      if (!reply) return Response.json({ error: { message: 'script exhausted' } }, { status: 400 });
      return body.includes('"stream":true')
        ? new Response(eventStream(asEvents(reply), onStreamEnd), { headers: { 'content-type': 'text/event-stream' } })
        : new Response(asJson(reply), { headers: { 'content-type': 'application/json' } });
    },
  };
  return model;
}
