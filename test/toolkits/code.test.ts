import { CodeToolkit } from 'toolwright/toolkits';
import { caller } from './support/calling';

const sandbox = caller(new CodeToolkit({ timeoutMs: 30_000, memoryMb: 32, maxOutputChars: 100 }));
const run = (code) => sandbox.ok('run_javascript', { code });
const failure = (code) => sandbox.error('run_javascript', { code });

test('works as a class from the container', async () => {
  expect(await caller(CodeToolkit).ok('run_javascript', { code: '6 * 7' })).toBe('42');
});

test.each([
  ['console.log("sum", 1 + 2); ({ a: [1] })', 'sum 3\n{"a":[1]}'],
  ['[2n ** 64n, NaN, undefined, new Map([[1, 2]])]', '[18446744073709551616,NaN,undefined,Map [[1,2]]]'],
  ['const a = { at: new Date(0) }; a.self = a', '{"at":"1970-01-01T00:00:00.000Z","self":[Circular]}'],
  ['console.log("once"); return await Promise.resolve(5) // done', 'once\n5'],
  ['async function main() { return 4 }\nmain()', '4'],
  ['"a\\0é😀"', 'a\0é😀'],
  ['```js\n6 * 7\n```\n', '42'],
  ['let x = 1', expect.stringMatching(/no output/)],
])('gives the logs and the last value of %j', async (code, output) => {
  expect(await run(code)).toEqual(output);
});

test('gives an error with its line and the output so far', async () => {
  expect(await failure('console.log("start")\nnull.x')).toMatch(/^TypeError: .* \(line 2\)\nOutput so far:\nstart$/);
});

test('has nothing of the host, and nothing of the call before', async () => {
  await run('globalThis.left = 1; Object.prototype.std = 1; Promise.resolve().then(() => (globalThis.os = 1)); 1');
  const names = '["process", "require", "fetch", "std", "os", "left", "tools"]';
  expect(await run(`${names}.filter((name) => name in console.log.constructor("return this")())`)).toBe('[]');
  expect(await failure('await import("node:fs")')).toMatch(/could not load module/);
});

test.each(['while (true) {}', '/(a+)+$/.test("a".repeat(60) + "b")', 'for (;;) await null'])(
  'stops %j at the time limit, while timers go on firing',
  async (code) => {
    let ticks = 0;
    const timer = setInterval(() => ticks++, 5);
    const text = await caller(new CodeToolkit({ timeoutMs: 400 })).error('run_javascript', { code });
    clearInterval(timer);
    expect(text).toBe('The script was stopped at its time limit of 400 ms.');
    expect(ticks).toBeGreaterThan(3);
  },
);

test.each([
  'new ArrayBuffer(2e9)',
  '"x".repeat(1e9)',
  'const all = []; for (;;) all.push(new Uint8Array(1e6).fill(1))',
  'const all = []; for (;;) all.push({ at: all.length })',
])('stops %j at the memory limit', async (code) => {
  expect(await failure(code)).toBe('The script was stopped at its memory limit of 32 MB.');
});

test.each([
  ['function f() { f() } f()', /stack overflow/],
  ['JSON.parse("[".repeat(1e5))', /stack/],
  ['await new Promise(() => {})', /never settles/],
  ['throw "no"', /threw "no"/],
  ['let = = 1', /SyntaxError/],
])('explains %j', async (code, message) => {
  expect(await failure(code)).toMatch(message);
});

test('cuts long output, and says so', async () => {
  const cut = `${'x'.repeat(100)}\n[The output was cut at 100 characters.]`;
  expect(await run('for (let i = 0; i < 1000; i++) console.log("x".repeat(1e4))')).toBe(cut);
  expect(await run('"x".repeat(100)')).toBe('x'.repeat(100));
});

test.each([{ timeoutMs: 0 }, { timeoutMs: NaN }, { memoryMb: 1 }])('refuses the option %j', (options) => {
  expect(() => new CodeToolkit(options)).toThrow(Object.keys(options)[0]);
});
