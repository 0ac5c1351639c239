import { buildSync } from 'esbuild';
import { initChatModel } from 'toolwright';
import { eventText } from '../support/provider-server';
import { hello, KEY, provider } from './fixtures';

const bundled = {};

/** The packages of specification v4 are ES modules, which jest cannot require until they are bundled. */
export function packageOf(name, version) {
  if (version === 'v3') return require(`@ai-sdk/${name}`);
  if (bundled[name]) return bundled[name];
  const entryPoints = [require.resolve(`ai-sdk-${name}-4`)];
  const built = buildSync({ entryPoints, bundle: true, platform: 'node', write: false });
  const module = { exports: {} };
  new Function('module', 'require', built.outputFiles[0].text)(module, require);
  return (bundled[name] = module.exports);
}

/** A model of the real provider package, on a loopback server that lasts for this test. */
export async function servedBySdk(spec, version, answers: any[] = [], options = {}) {
  const [name, id] = spec.split(':');
  const server = await provider(answers);
  const { createAnthropic, createGoogleGenerativeAI } = packageOf(name, version);
  const sdkModel = (createAnthropic ?? createGoogleGenerativeAI)({ baseURL: server.baseURL, apiKey: KEY })(id);
  expect(sdkModel.specificationVersion).toBe(version);
  const model = initChatModel(sdkModel, { maxRetries: 0, ...options });
  const ask = (request = {}) => model.generate({ messages: hello, ...request });
  return { server, sdkModel, model, ask, sent: () => server.requests.at(-1)!.body };
}

/** A buffered reply of Anthropic's Messages API. A string stands for a text block. */
export function claudeReply(...blocks) {
  const content = blocks.map((block) => (typeof block === 'string' ? { type: 'text', text: block } : block));
  const stop_reason = content.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 10, output_tokens: 5 };
  return { type: 'message', id: 'msg_1', model: 'claude', role: 'assistant', content, stop_reason, usage };
}

export const claudeCall = (id, name, input = {}) => ({ type: 'tool_use', id, name, input });

export const claudeError = (type, message) => ({ type: 'error', error: { type, message } });

/** The events with which Claude starts to stream a text. */
export const claudeSaying = (text) => [
  { type: 'message_start', message: { ...claudeReply(), stop_reason: null } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } },
];

export const CLAUDE_ENDING = eventText([
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } },
  { type: 'message_stop' },
]);

export const geminiReply = (text) => ({
  candidates: [{ content: { role: 'model', parts: [{ text }] }, finishReason: 'STOP' }],
});
