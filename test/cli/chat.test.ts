import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { chatChunk, events, startProvider } from '../support/provider-server';
import { project, SHOP } from './project';

const AGENT = `
  const { scriptedModel } = require('toolwright/testing');
  const model = scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    if (role === 'tool') return 'Saw: ' + content;
    const [name, amount] = content.split(' ');
    if (name === 'fail') return new Error('Model down');
    return amount ? { calls: [{ name, args: { amount } }] } : 'Message ' + messages.length + '\\x1b]0;title\\x07';
  });
  require('toolwright').registerAgent({ model, toolkits: require('./shop').tools });`;

function shop() {
  const made = project({
    'shop.js': SHOP,
    'agent.js': AGENT,
    'keyed.js': `require('toolwright').registerAgent({ model: 'deepseek:m' });`,
    'registry.js': `exports.tools = require('toolwright').scanToolkits(require('./shop').tools);`,
  });
  const file = path.join(made.folder, 'refunds');
  return { ...made, refunds: () => (existsSync(file) ? readFileSync(file, 'utf8') : '') };
}

test('shows calls, progress and text, keeps the conversation, and passes on no control character', async () => {
  const { code, stdout } = await shop().feed('double 4\r\n\nhello\n/exit\nhello\n', 'chat', 'agent.js');
  expect(stdout.split('\n')).toEqual([
    '  → double {"amount":"4"}',
    '  … { step: 1 }',
    '  ← double: 8',
    'Saw: 8',
    'Message 5\\u001b]0;title\\u0007',
    '',
  ]);
  expect(code).toBe(0);
});

test('asks until it gets a clear approval, denial or valid edit', async () => {
  const { feed, refunds } = shop();
  const lines = ['refund 1', 'yesterday', ' Y ', 'refund 2', 'n too much', 'refund 3', 'e {', 'e {"amount":0}'];
  const { code, stdout, stderr } = await feed([...lines, 'e {"amount":9}'].join('\n'), 'chat', 'agent.js');
  expect([code, refunds()]).toEqual([0, '1;9;']);
  expect(stderr).toContain('refund needs approval: {"amount":1}');
  expect(stdout).toContain('Reason: too much');
});

test('puts questions and external calls to the user, and asks again after a result of the wrong type', async () => {
  const agent = `
    const { createTool, registerAgent } = require('toolwright');
    const ask = { name: 'ask_user', args: { question: 'Which day?', choices: ['Monday', 'Friday'] } };
    const model = require('toolwright/testing').scriptedModel([
      { calls: [ask, ask] },
      { calls: [{ name: 'count' }] },
      { calls: [{ name: 'count' }] },
      'Done.',
    ]);
    const count = createTool({ name: 'count', description: 'Count.', external: true, returns: () => Number });
    registerAgent({ model, toolkits: [require('toolwright/toolkits').askUser, count] });`;
  const lines = 'Go\n2\n\n17\nmany\n3\n! No time\n';
  const { code, stdout, stderr } = await project({ 'agent.js': agent }).feed(lines, 'chat', 'agent.js');
  expect(stderr).toContain('Which day?\n  1. Monday\n  2. Friday');
  expect(stderr).toContain('the call still waits');
  expect([code, ...stdout.match(/[←✗].*|Done\./g)]).toEqual([
    0,
    '← ask_user: Friday',
    '← ask_user: 17',
    '← count: 3',
    '✗ count: No time',
    'Done.',
  ]);
});

test('takes up a thread in SQLite, and its waiting call, in a later process', async () => {
  const { feed, refunds } = shop();
  const args = ['chat', 'agent.js', '--db', 'chat.db'];
  const [, thread] = /--thread (\w+)/.exec((await feed('refund 7\n', ...args)).stderr)!;
  expect(refunds()).toBe('');
  expect((await feed('y\nhello\n', ...args, '--thread', thread)).stdout).toContain('Message 5');
  expect(refunds()).toBe('7;');
});

test('goes on after a failed run, and then exits with 1', async () => {
  const result = await shop().feed('fail\nhello\n', 'chat', 'agent.js');
  expect(result).toEqual({
    code: 1,
    stdout: expect.stringMatching('Message'),
    stderr: expect.stringMatching('Model down'),
  });
  expect((await shop().feed('hello\n', 'chat', 'keyed.js')).stderr).toContain('Set DEEPSEEK_API_KEY');
});

test('streams from the model of --model', async () => {
  const provider = await startProvider(
    events([chatChunk({ content: 'Hel' }), chatChunk({ content: 'lo' }, 'stop'), '[DONE]']),
  );
  const flags = ['--model', 'compatible:m', '--base-url', provider.baseURL, '--strict'];
  const { stdout } = await shop()
    .feed('Hi\n', 'chat', 'registry.js', ...flags)
    .finally(provider.close);
  expect(stdout).toBe('Hello\n');
  expect(provider.requests[0].body.tools[0].function).toMatchObject({ name: 'double', strict: true });
});

test('says that --fake-model is no real model, and still asks for approval', async () => {
  const { feed, refunds } = shop();
  const { stdout, stderr } = await feed('Go\nn\n', 'chat', 'shop.js', '--fake-model');
  expect(stderr).toContain('This is not a real model');
  expect(stdout).toContain('double: 2\nrefund (error): The call was denied');
  expect(refunds()).toBe('');
});
