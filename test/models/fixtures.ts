import { initChatModel } from 'toolwright';
import { startProvider } from '../support/provider-server';

export const KEY = 'sk-test-0123456789abcdef';
export const hello = [{ role: 'user', content: 'Hello' }] as any[];

export const tool = (name, properties = {}, required = Object.keys(properties)) => ({
  name,
  description: `Does ${name}.`,
  parameters: { type: 'object', properties, required, additionalProperties: false },
});

export const resultsFor = (message) =>
  (message.toolCalls ?? []).map(({ id, name }) => ({
    role: 'tool',
    toolCallId: id,
    name,
    content: 'ok',
    status: 'success',
  }));

const open: any[] = [];
afterEach(() => Promise.all(open.splice(0).map((server) => server.close())));

/** A loopback server that lasts for this test. */
export async function provider(answers: any[]) {
  const server = await startProvider(...answers);
  open.push(server);
  return server;
}

/** A model of the given provider, on such a server. */
export async function served(spec, answers: any[] = [], options = {}) {
  const server = await provider(answers);
  const model = initChatModel(spec, { baseURL: server.baseURL, apiKey: KEY, maxRetries: 0, ...options });
  const ask = (request = {}) => model.generate({ messages: hello, ...request });
  const stream = async (request = {}) => {
    const deltas: any[] = [];
    return { ...(await ask({ onDelta: (delta) => void deltas.push(delta), ...request })), deltas };
  };
  return { server, model, ask, stream, sent: () => server.requests.at(-1)!.body };
}

/** Runs each test of the enclosing suite with these variables, and no others that a provider reads. */
export function useEnvironment(variables = {}) {
  const original = { ...process.env };
  beforeEach(() => {
    for (const name of Object.keys(process.env)) if (/OPENAI|OLLAMA|_API_KEY$/.test(name)) delete process.env[name];
    Object.assign(process.env, variables);
  });
  afterEach(() => void (process.env = { ...original }));
}

/** Runs the enclosing suite as if this version of `openai` were the one installed. */
export function useInstalledVersion(version) {
  if (version === 6) return;
  beforeAll(() => void jest.doMock('openai/client', () => require('openai-7/client')));
  afterAll(() => void jest.dontMock('openai/client'));
}
