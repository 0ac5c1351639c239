import { createServer } from 'node:http';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface ReceivedRequest {
  url: string;
  headers: IncomingHttpHeaders;
  text: string;
  body: any;
}

/** A JSON body to send with status 200, or a function that gives one or writes the response itself. */
export type Answer = object | ((response: ServerResponse, request: ReceivedRequest) => unknown);

/** A provider on loopback that gives its answers in order, and records what it was sent. Close it when done. */
export async function startProvider(...answers: Answer[]) {
  const requests: ReceivedRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray()).toString();
    // A model of Ollama's asks its own API first.
    if (incoming.url!.startsWith('/api/')) return json({ error: 'Not found' }, 404)(response);
    const request = { url: incoming.url!, headers: incoming.headers, text, body: JSON.parse(text) };
    requests.push(request);
    const answer = answers.shift() ?? json({ error: { message: 'The test gave no answer for this request.' } }, 400);
    const body = typeof answer === 'function' ? await answer(response, request) : answer;
    if (body && body !== response && !response.headersSent) json(body)(response);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    /** Queues more answers. */
    answer: (...more: Answer[]) => void answers.push(...more),
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

export const json =
  (body: unknown, status = 200, headers = {}) =>
  (response: ServerResponse) =>
    void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

export const eventText = (events: unknown[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

/** Server-sent events, after which the response ends cleanly, loses its socket, or stays open in silence. */
export const events =
  (list: unknown[], ending: 'end' | 'reset' | 'stall' = 'end') =>
  (response: ServerResponse) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(eventText(list), () => ending === 'reset' && response.destroy());
    if (ending === 'end') response.end();
  };

/** A call in Chat Completions. Arguments that are not text are serialised. */
export const chatCall = (id: string, name: string, args: unknown = {}) => ({
  id,
  type: 'function',
  function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
});

/** A buffered Chat Completions reply: text, a list of calls, or a whole message. */
export function chatReply(said: string | object, finish?: string) {
  const message = typeof said === 'string' ? { content: said } : Array.isArray(said) ? { tool_calls: said } : said;
  const finish_reason = finish ?? ('tool_calls' in message ? 'tool_calls' : 'stop');
  return {
    choices: [{ index: 0, message: { role: 'assistant', content: null, ...message }, finish_reason }],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
  };
}

/** One event of a Chat Completions stream. */
export const chatChunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});

/** A buffered reply of the Responses API. A string stands for a message item. */
export const responsesReply = (...output: (string | object)[]) => ({
  status: 'completed',
  output: output.map((item) =>
    typeof item === 'string'
      ? { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text: item }] }
      : item,
  ),
  usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 },
});
