import OpenAI6, { AzureOpenAI } from 'openai';
import OpenAI7 from 'openai-7';
import { initChatModel, UsageError } from 'toolwright';
import { PRESETS } from '../../src/models/presets';
import { chatReply, responsesReply } from '../support/provider-server';
import { claudeReply } from './ai-sdk-fixtures';
import { hello, served, useEnvironment, useInstalledVersion } from './fixtures';

/** What a model would send, caught by its `fetch` so that nothing leaves the process. */
async function requestOf(spec, options = {}) {
  let caught;
  const fetch = async (url, { headers, body }) => {
    caught = { url, headers: Object.fromEntries(new Headers(headers)), body: JSON.parse(body) };
    if (url.endsWith('/messages')) return Response.json(claudeReply('Hi'));
    return Response.json({ ...chatReply('Hi'), ...responsesReply('Hi') });
  };
  await initChatModel(spec, { fetch, ...options } as any).generate({ messages: hello });
  return caught;
}

describe('initChatModel', () => {
  useEnvironment({ AZURE_OPENAI_ENDPOINT: 'https://mine.openai.azure.com/' });

  test.each([
    ['openai', 'OPENAI_API_KEY', 'https://api.openai.com/v1/responses'],
    ['azure', 'AZURE_OPENAI_API_KEY', 'https://mine.openai.azure.com/openai/v1/chat/completions'],
    ['deepseek', 'DEEPSEEK_API_KEY', 'https://api.deepseek.com/chat/completions'],
    ['qwen', 'DASHSCOPE_API_KEY', 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1/chat/completions'],
    ['gemini', 'GEMINI_API_KEY', 'https://generativelanguage.googleapis.com/v1beta/openai/chat/completions'],
    ['anthropic', 'ANTHROPIC_API_KEY', 'https://api.anthropic.com/v1/messages'],
    ['groq', 'GROQ_API_KEY', 'https://api.groq.com/openai/v1/chat/completions'],
    ['mistral', 'MISTRAL_API_KEY', 'https://api.mistral.ai/v1/chat/completions'],
    ['openrouter', 'OPENROUTER_API_KEY', 'https://openrouter.ai/api/v1/chat/completions'],
  ])('%s asks for %s, and sends it to %s', async (provider, variable, url) => {
    process.env[variable] = ' ';
    expect(() => initChatModel(`${provider}:m`)).toThrow(UsageError);
    expect(() => initChatModel(`${provider}:m`)).toThrow(`Set ${variable},`);
    process.env[variable] = 'secret\r\n';
    const headers = provider === 'anthropic' ? { 'x-api-key': 'secret' } : { authorization: 'Bearer secret' };
    expect(await requestOf(`${provider}:m`)).toMatchObject({ url, headers });
  });

  test('Ollama needs no key, and a model name may hold colons and slashes', async () => {
    const { url, headers, body } = await requestOf(' Ollama: hf.co/org/Qwen3:8b');
    expect([url, body.model]).toEqual(['http://127.0.0.1:11434/v1/chat/completions', 'hf.co/org/Qwen3:8b']);
    expect(headers).not.toHaveProperty('authorization');
  });

  test('a model says who it is', () => {
    expect(initChatModel('groq:a/b', { apiKey: 'k' }).info).toEqual({
      provider: 'groq',
      model: 'a/b',
      origin: 'https://api.groq.com',
      maxTools: 128,
    });
  });

  test('a query in baseURL stays a query', async () => {
    const { url } = await requestOf('compatible:m', { baseURL: 'http://127.0.0.1:9/v1/?api-version=2' });
    expect(url).toBe('http://127.0.0.1:9/v1/chat/completions?api-version=2');
  });

  test("strict mode uses DeepSeek's beta address", async () => {
    const { url } = await requestOf('deepseek:m', { apiKey: 'k', strict: true });
    expect(url).toBe('https://api.deepseek.com/beta/chat/completions');
  });

  test('an AzureOpenAI client still finds its deployment', async () => {
    const { server } = await served('compatible:m', [chatReply('Hi')]);
    const client = new AzureOpenAI({ endpoint: new URL(server.baseURL).origin, apiKey: 'k', apiVersion: '1' });
    await initChatModel('azure:mine', { client }).generate({ messages: hello });
    expect(server.requests[0].url).toBe('/openai/deployments/mine/chat/completions?api-version=1');
  });

  test.each<[any, any, RegExp]>([
    ['gpt-5', {}, /provider:model.*openai, azure/],
    ['constructor:m', {}, /provider:model/],
    ['ollama:', {}, /provider:model/],
    [undefined, {}, /provider:model/],
    ['compatible:m', {}, /Pass baseURL/],
    ['compatible:m', { baseURL: 'localhost:8000' }, /starts with http/],
    ['compatible:m', { baseURL: 'http://me:secret@127.0.0.1' }, /no user name or password/],
    ['ollama:m', { baseUrl: 'x' }, /no option "baseUrl".*baseURL/],
    ['ollama:m', { api: 'completions' }, /api must be 'chat' or 'responses'/],
    ['ollama:m', { idleTimeoutMs: Infinity }, /idleTimeoutMs must be/],
    ['ollama:m', { maxTokens: '5' }, /maxTokens must be/],
    ['ollama:m', { params: { tools: [] } }, /params must be/],
  ])('refuses %s with %j', (spec, options, message) => {
    expect(() => initChatModel(spec, options)).toThrow(UsageError);
    expect(() => initChatModel(spec, options)).toThrow(message);
  });
});

describe.each([6, 7])("with OpenAI's variables set and version %d of its client", (version) => {
  useInstalledVersion(version);
  useEnvironment({
    OPENAI_API_KEY: 'private-key',
    OPENAI_ADMIN_KEY: 'private-admin',
    OPENAI_ORG_ID: 'private-org',
    OPENAI_PROJECT_ID: 'private-project',
    OPENAI_WEBHOOK_SECRET: 'private-webhook',
    OPENAI_BASE_URL: 'http://127.0.0.1:9/private',
    OPENAI_CUSTOM_HEADERS: 'X-Team: private-team\nAuthorization: Bearer private-token',
  });
  const others = Object.keys(PRESETS).filter((provider) => provider !== 'openai');

  test('OpenAI gets them', async () => {
    expect(await requestOf('openai:m')).toMatchObject({
      url: 'http://127.0.0.1:9/private/responses',
      headers: { 'openai-organization': 'private-org', 'openai-project': 'private-project', 'x-team': 'private-team' },
    });
  });

  test.each(others)('%s gets none of them', async (provider) => {
    const { baseURL, keyOptional } = PRESETS[provider];
    const address = { baseURL: baseURL ? undefined : 'http://127.0.0.1:9/v1' };
    const request = await requestOf(`${provider}:m`, { ...address, apiKey: keyOptional ? undefined : 'own' });
    expect(JSON.stringify(request)).not.toContain('private');
    const { authorization, 'x-api-key': key } = request.headers;
    expect(key ?? authorization?.replace('Bearer ', '')).toBe(keyOptional ? undefined : 'own');
    if (!keyOptional) expect(() => initChatModel(`${provider}:m`, address)).toThrow('No API key');
  });

  test("nor does a provider behind the user's own client", async () => {
    const Client = version === 6 ? OpenAI6 : OpenAI7;
    process.env.OPENAI_CUSTOM_HEADERS = 'X-Team: private-team';
    const { baseURL, requests } = (await served('compatible:m', [chatReply('Hi')])).server;
    expect(() => initChatModel('groq:m', { client: new Client({ baseURL }) })).toThrow('OPENAI_API_KEY to groq');

    const client = new Client({ baseURL, apiKey: 'own', defaultHeaders: { 'x-app': 'mine' } });
    await initChatModel('groq:m', { client }).generate({ messages: hello });
    expect(JSON.stringify(requests)).not.toContain('private');
    expect(requests[0].headers).toMatchObject({ authorization: 'Bearer own', 'x-app': 'mine' });
  });
});
