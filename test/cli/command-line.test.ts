import { once } from 'node:events';
import { version } from '../../package.json';
import { project, SHOP } from './project';

const { run, start } = project({
  'shop.js': SHOP,
  'throws.js': '\nthrow new RangeError("No database");',
  'late.js': 'Promise.reject(new Error("Lost")); module.exports = new Promise(() => setInterval(() => {}, 9));',
  'exits.js': 'process.exit(0);',
  'waits.mjs': 'await new Promise(() => {});',
  'imports.js': 'require("left-out");',
  'empty.js': 'exports.answer = 42;',
  'key.js':
    'const t = require("toolwright"); t.registerAgent({ model: t.initChatModel("deepseek:m"), toolkits: [require("./shop").tool("keyless", () => 1)] });',
  'large.js': 'exports.large = require("./shop").tool("large", () => "x".repeat(3e6));',
});

test('shows help and the version', async () => {
  expect(await run('--help')).toMatchObject({ code: 0, stdout: expect.stringMatching(/init <folder>.*mcp <module>/s) });
  expect((await run('call', '-h')).stdout).toMatch(/call <module> <tool>.*--approve/s);
  expect((await run('--version')).stdout).toBe(`${version}\n`);
});

test.each([
  [['lsit'], 'There is no command "lsit"'],
  [['call', 'shop.js'], '<tool> is missing'],
  [['list', 'shop.js', '--jsno'], "Unknown option '--jsno'"],
  [['list', 'shop.js', '--approve'], 'no option --approve'],
  [['list', 'shop.js', 'more'], 'one argument too many'],
  [['list', 'shop.js', '--context', '{userId:1}'], '--context must be a JSON object'],
  [['list', 'shop.js', '--context', '[]'], '--context must be a JSON object'],
  [['mcp', 'shop.js', '--port', '70000'], '--port must be a number'],
  [['check', 'shop.js', '--provider', 'opneai'], 'There is no provider "opneai"'],
  [['chat', 'shop.js'], 'name a model'],
])('exits with 2 on %j', async (args, message) => {
  expect(await run(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test.each([
  ['none.ts', 'There is no module none.ts'],
  ['throws.js', 'RangeError: No database (throws.js:2)'],
  ['late.js', 'Error: Lost (late.js:1)'],
  ['exits.js', 'did not finish'],
  ['waits.mjs', 'did not finish'],
  ['imports.js', "Cannot find module 'left-out', imported from imports.js."],
  ['empty.js', 'Found no toolkit and no agent in empty.js, which exports answer.'],
])('exits with 1 and no stack trace on %s', async (module, message) => {
  const result = await run('list', module);
  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
});

test('shows the stack with --verbose, and the error as JSON with --json', async () => {
  expect((await run('list', 'throws.js', '--verbose')).stderr).toMatch(/^\s+at .*throws\.js:2/m);
  expect(JSON.parse((await run('list', 'throws.js', '--json')).stdout).error).toContain('No database');
});

test('writes all of a large result before it exits, and lets a reader leave early', async () => {
  expect((await run('call', 'large.js', 'large')).stdout).toHaveLength(3e6 + 1);
  const { child, closed } = start('call', 'large.js', 'large');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await closed).toEqual([0, null]);
});

test('needs no key to list the tools of an agent that would', async () => {
  expect((await run('list', 'key.js')).stdout).toContain('keyless');
});
