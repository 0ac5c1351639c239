import * as ai6 from 'ai';
import { buildSync } from 'esbuild';

/** Version 7 has no CommonJS build, which jest needs. */
function loadAi7(): typeof ai6 {
  const names =
    'AbstractChat, DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses, lastAssistantMessageIsCompleteWithToolCalls';
  const stdin = { contents: `export { ${names} } from 'ai-7';`, resolveDir: __dirname };
  const { outputFiles } = buildSync({ stdin, bundle: true, platform: 'node', write: false, logLevel: 'error' });
  const module = { exports: {} as typeof ai6 };
  new Function('module', 'exports', 'require', outputFiles[0].text)(module, module.exports, require);
  return module.exports;
}

let ai7: typeof ai6;

export const plain = (value) => JSON.parse(JSON.stringify(value));

/** What `useChat` wraps, with its real transport, and the two conditions for sending that the manual recommends. */
export function chatClient(
  version: number,
  { api, id = 't', user = 'ann', fetch = globalThis.fetch, messages = [], ...init }: any,
) {
  const ai = version === 6 ? ai6 : (ai7 ??= loadAi7());
  const state = {
    status: 'ready',
    error: undefined,
    messages,
    pushMessage: (message) => (state.messages = [...state.messages, plain(message)]),
    popMessage: () => (state.messages = state.messages.slice(0, -1)),
    replaceMessage: (index, message) => (state.messages = state.messages.with(index, plain(message))),
    snapshot: (thing) => thing && plain(thing),
  };
  /** The bodies that it has posted, and the number of responses that it has read to their end. */
  const posted: any[] = [];
  let finished = 0;
  const chat: ai6.AbstractChat<any> = new (ai.AbstractChat as any)({
    id,
    state,
    transport: new ai.DefaultChatTransport({
      api,
      headers: { 'x-user': user },
      fetch: (url, request) => (request.body && posted.push(JSON.parse(request.body as string)), fetch(url, request)),
    }),
    sendAutomaticallyWhen: (chat) =>
      ai.lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
      ai.lastAssistantMessageIsCompleteWithToolCalls(chat),
    onFinish: () => finished++,
    ...init,
  });
  return Object.assign(chat, {
    posted,
    finished: () => finished,
    /** The parts of the last message, without the marks between steps. */
    parts: () => (chat.lastMessage?.parts ?? []).filter(({ type }) => type !== 'step-start'),
    text: () => (chat.lastMessage?.parts ?? []).flatMap((part) => (part.type === 'text' ? part.text : [])).join('|'),
  });
}
