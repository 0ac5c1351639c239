import { existsSync } from 'node:fs';
import path from 'node:path';
import { project, SHOP } from './project';

const { folder, run, feed, json } = project({
  'shop.js': SHOP,
  'safe.js': `
    const { tool } = require('./shop');
    exports.tools = [tool('look', () => '', { readOnly: true }), tool('put', () => '', { idempotent: true })];`,
  'more.js': `
    const { Command, createAgent, toolResult } = require('toolwright');
    const { tool } = require('./shop');
    exports.agent = createAgent({
      model: 'openai:m',
      state: { visits: { default: () => 10, reducer: (old, more) => old + more } },
      toolkits: [
        tool('visit', () => new Command({ update: { visits: 1 } })),
        tool('chart', () => toolResult({ content: '\\x1b[2J\\x9b\\u202e', artifact: { size: 1n } })),
        tool('count', async (_, { store }) => {
          const count = ((await store.get(['n'], 'n'))?.value.count ?? 0) + 1;
          return store.put(['n'], 'n', { count }).then(() => count);
        }),
        tool('page', () => '', { schema: { type: 'object', properties: { at: { type: 'integer' } } } }),
      ],
    });`,
});

describe('list and schema', () => {
  test("print the tools, and the module's own output on standard error", async () => {
    const { code, stdout, stderr } = await run('list', 'shop.js');
    expect(stdout).toMatch(
      /^Tool .*\nrefund\(amount\) +\d+ +It does refund\. \[approval\]\n.*3 tools, about \d+ tokens/s,
    );
    expect([code, stderr]).toEqual([0, 'noise\n'.repeat(3)]);
  });

  test('tell a read-only tool from one that is only idempotent', async () => {
    const { stdout } = await run('list', 'safe.js');
    expect(stdout).toMatch(/It does look\. \[readOnly\]\n.*It does put\. \[idempotent\]\n/);
  });

  test('leave out what is not enabled for a context', async () => {
    expect(await json('list', 'shop.js', '--context', '{}')).toHaveLength(2);
    expect(await json('schema', 'shop.js', '--context', '{"userId":"u1"}')).toHaveLength(3);
  });

  test('give one definition, as declared or as strict mode rewrites it', async () => {
    const parameters = { type: 'object', properties: { at: { type: 'integer' } } };
    const [plain] = await json('schema', 'more.js', 'page');
    expect(plain).toEqual({ name: 'page', description: 'It does page.', parameters, tokens: expect.any(Number) });
    const [strict] = await json('schema', 'more.js', 'page', '--strict');
    expect(strict.parameters).toMatchObject({ required: ['at'], additionalProperties: false });
    await expect(json('schema', 'more.js', 'pgae')).rejects.toThrow('There is no tool named "pgae"');
  });
});

describe('call', () => {
  test('repairs arguments, shows progress and prints the result alone', async () => {
    const result = await feed('{"amount":"21"}\r\n', 'call', 'shop.js', 'double', '-');
    expect(result).toEqual({ code: 0, stdout: '42\n', stderr: expect.stringContaining('progress: { step: 1 }') });
  });

  test.each([
    [['double', '{"amount":0}'], /Invalid arguments.*amount/s],
    [['double', '{amount'], /double was not run/],
    [['whoami'], /Unknown tool "whoami"\. Available tools: double, refund/],
  ])("fails with the model's feedback on %j", async (args, message) => {
    expect(await run('call', 'shop.js', ...args)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });

  test('passes the context', async () => {
    const message = await json('call', 'shop.js', 'whoami', '--context', '{"userId":"u1"}');
    expect(message).toMatchObject({ status: 'success', content: 'u1' });
  });

  test('runs a call that needs approval only with --approve', async () => {
    const args = ['call', 'shop.js', 'refund', '{"amount":5}'];
    expect(await feed('y\n', ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('Pass --approve') });
    expect(existsSync(path.join(folder, 'refunds'))).toBe(false);
    expect(await run(...args, '--approve')).toMatchObject({ code: 0, stdout: 'Refunded 5\n' });
  });

  test("shows state after the agent's reducers", async () => {
    expect((await json('call', 'more.js', 'visit')).state).toEqual({ visits: 11 });
    expect((await run('call', 'more.js', 'visit', '--state', '{"visits":1}')).stderr).toContain('state: {"visits":2}');
  });

  test('spells out control characters, and keeps them whole in JSON', async () => {
    expect((await run('call', 'more.js', 'chart')).stdout).toBe('\\u001b[2J\\u009b\\u202e\n');
    const { stdout } = await run('call', 'more.js', 'chart', '--json');
    expect(stdout).toMatch(/^[\n -~]+$/);
    expect(JSON.parse(stdout)).toMatchObject({ content: '\x1b[2J\x9b\u202e', artifact: { size: expect.anything() } });
  });

  test('keeps the store in --db', async () => {
    await run('call', 'more.js', 'count', '--db', 'data.db');
    expect((await run('call', 'more.js', 'count', '--db', 'data.db')).stdout).toBe('2\n');
  });
});
