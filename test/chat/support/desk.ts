import { createAgent, InMemoryThreads } from 'toolwright';
import { createChatHandler } from 'toolwright/chat';
import { scriptedModel } from 'toolwright/testing';
import { askUser } from 'toolwright/toolkits';
import { until } from '../../storage/support/waiting';
import { tool } from '../../support/script';
import { chatClient, plain } from './client';

export const API = 'http://localhost/api/chat';

export const say = (id, text) => ({ id, role: 'user', parts: [{ type: 'text', text }] });

/** A step of a script that streams some deltas itself, and then goes on as `rest` does. */
export const streaming =
  (deltas, rest) =>
  async ({ onDelta }) => {
    for (const delta of deltas) await onDelta(typeof delta === 'string' ? { type: 'text', text: delta } : delta);
    return typeof rest === 'function' ? rest() : rest;
  };

/** An agent for each user's own threads behind a handler, which is reached without a socket. */
export function desk(script, { version = 6, toolkits = [], agent: agentOptions = {}, ...options }: any = {}) {
  const [payments, errors] = [[], []];
  const model = scriptedModel(script);
  const agent = createAgent({
    model,
    threads: new InMemoryThreads(),
    scope: ({ user }: any) => [user],
    toolkits: [
      tool('weather', ({ city }) => ({ city, degrees: 7 }), { readOnly: true }),
      tool('pay', ({ euros }) => (payments.push(euros), 'Receipt 81'), { approval: true }),
      askUser,
      ...toolkits,
    ],
    ...agentOptions,
  });
  const handler = createChatHandler(agent, {
    context: (request: Request) =>
      request.headers.has('x-user') ? { user: request.headers.get('x-user') } : undefined,
    onError: (error) => errors.push(error),
    clientVersion: version,
    ...options,
  });
  const fetch = (url, init) => handler.fetch(new Request(url, init));
  const call = (method, path = '', { user = 'ann', body, headers }: any = {}) =>
    fetch(API + path, {
      method,
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      headers: { ...(user && { 'x-user': user }), 'content-type': 'application/json', ...headers },
    });
  const history = async (path = '/t', user = 'ann'): Promise<any> => (await call('GET', path, { user })).json();
  /** Reads the whole response. */
  const post = async (body, init = {}) => {
    const response = await call('POST', '', { body: { id: 't', trigger: 'submit-message', ...body }, ...init });
    return { status: response.status, text: await response.text() };
  };

  const client = (init = {}) => {
    const chat = chatClient(version, { api: API, fetch, ...init });
    /** Does what makes the client post by itself, and waits for the whole response. */
    const after = async (action) => {
      const before = chat.finished();
      await action();
      await until(() => chat.finished() > before);
    };
    return Object.assign(chat, {
      decide: (id, approved, reason?) => after(() => chat.addToolApprovalResponse({ id, approved, reason })),
      answer: (toolCallId, output) => after(() => chat.addToolOutput({ tool: 'ask_user', toolCallId, output })),
      async expectHistory() {
        expect([chat.status, chat.error]).toEqual(['ready', undefined]);
        expect(plain(chat.messages)).toEqual((await history()).messages);
      },
    });
  };
  const thread = (user = 'ann') => agent.threads.read('t', { context: { user } });
  return { agent, handler, model, payments, errors, call, post, history, client, thread };
}
