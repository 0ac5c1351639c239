import { cpSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { project, ROOT, SHOP, tsconfig } from './project';

const SOURCES = {
  'config/base.json': `// A comment\n${JSON.stringify(tsconfig({ paths: { '@/*': ['../src/*'] }, noEmit: true }))}`,
  'tsconfig.json': { extends: './config/base.json', compilerOptions: { module: 'nodenext', outDir: 'dist' } },
  'src/model/index.ts': `
    export enum Level { Low = 1, High = 2 }
    export const enum Unit { Kg = 'kg' }
    export type Id = string;
    export interface Unused {}`,
  'src/rates.json': { rate: 3 },
  'src/pricing.ts': `
    import { Service } from 'typedi';
    import rates from './rates.json';
    @Service() export default class Pricing { rate = rates.rate; }`,
  'src/tools.ts': `
    import { Arg, Tool, Toolkit } from 'toolwright';
    import { Level, Unit, Unused } from '@/model';
    import type { Id } from './model';
    import Pricing from './pricing.js';
    @Toolkit() export class Quotes {
      constructor(private pricing: Pricing) {}
      @Tool({ description: 'Quote.' })
      quote(@Arg('id') id: Id, @Arg('level') level: Level, @Arg('unit') unit: Unit, @Arg('on') on: Date) {
        if (id === 'bad') throw new TypeError('Bad id');
        const wrongType: number = 'types are not checked';
        return [id, level * this.pricing.rate, unit === Unit.Kg, on.getUTCFullYear()];
      }
    }`,
};
const ARGS = { id: 7, level: '2', unit: 'kg', on: '2030-01-01T00:00:00Z' };
const names = (tools) => tools.map(({ name }) => name);

describe.each(['commonjs', 'module'])('TypeScript in a package of type %s', (type) => {
  const { run } = project({ ...SOURCES, 'package.json': { type }, 'src/broken.ts': 'import "./tools";\nlet = = 1;' });

  test('gets the types that tsc reflects, through paths, extends and every spelling of an import', async () => {
    const result = await run('call', 'src/tools.ts', 'quote', JSON.stringify(ARGS));
    expect(result).toEqual({ code: 0, stdout: '["7",6,true,2030]\n', stderr: '' });
  });

  test('reports errors at their lines in the source', async () => {
    const thrown = await run('call', 'src/tools', 'quote', JSON.stringify({ ...ARGS, id: 'bad' }));
    expect(thrown).toEqual({ code: 1, stdout: '', stderr: 'TypeError: Bad id (src/tools.ts:10)\n' });
    expect((await run('list', 'src/broken.ts')).stderr).toBe('src/broken.ts:2: Expression expected.\n');
  });
});

test('runs a top-level await outside a module package, and TypeScript that JavaScript imports', async () => {
  const { json } = project({
    ...SOURCES,
    'src/await.ts': `export const { Quotes } = await import('@/tools'); console.log(import.meta.url);`,
    'plain.cjs': `module.exports = require('./src/tools').Quotes;`,
    'plain.mjs': `export { Quotes } from './src/tools.ts';`,
  });
  for (const module of ['src/await.ts', 'plain.cjs', 'plain.mjs']) {
    expect(names(await json('list', module))).toEqual(['quote']);
  }
});

test('compiles JSX without the types of its runtime', async () => {
  const { run } = project({
    'tsconfig.json': tsconfig({ jsx: 'preserve', jsxImportSource: 'markup' }),
    'node_modules/markup/jsx-runtime.js': 'exports.jsx = (tag, { children }) => tag + ": " + children;',
    'tools.tsx': `import { Tool } from 'toolwright';
      export class Pages { @Tool({ description: 'Draw.' }) draw() { return <b>Hi</b>; } }`,
  });
  expect(await run('call', 'tools.tsx', 'draw')).toEqual({ code: 0, stdout: 'b: Hi\n', stderr: '' });
});

test('follows a tsconfig.json that only lists others, and subpath imports that name the output', async () => {
  const { json } = project({
    ...SOURCES,
    'package.json': { imports: { '#*': './dist/*.js' } },
    'tsconfig.json': { files: [], references: [{ path: './tsconfig.app.json' }] },
    'tsconfig.app.json': { extends: './config/base.json', compilerOptions: { rootDir: 'src', outDir: 'dist' } },
    'src/main.ts': `export * from '#tools';`,
  });
  expect(names(await json('list', 'src/main.ts'))).toEqual(['quote']);
});

test('compiles with the TypeScript beside toolwright when that of the project has no API', async () => {
  const { json } = project({ ...SOURCES, 'node_modules/typescript/package.json': { version: '7.0.2' } });
  expect(names(await json('list', 'src/tools.ts'))).toEqual(['quote']);
});

test("hands over to the project's own copy of toolwright", async () => {
  const { folder, json } = project({
    'shop.js': SHOP,
    'agent.js': `require('toolwright').registerAgent({ model: 'openai:m', toolkits: require('./shop').tools });`,
  });
  const copy = path.join(folder, 'node_modules/toolwright');
  for (const entry of ['dist', 'package.json'])
    cpSync(path.join(ROOT, entry), path.join(copy, entry), { recursive: true });
  symlinkSync(path.join(ROOT, 'node_modules'), path.join(copy, 'node_modules'));
  expect(await json('list', 'agent.js')).toHaveLength(3);
});

describe('what a module offers', () => {
  const head = `const t = require('toolwright'); const { tools: [double, refund] } = require('./shop');
    class Base { a() {} b() {} }
    for (const name of ['a', 'b']) t.Tool({ description: name })(Base.prototype, name, {});
    class Child extends Base {}
    const agent = (tool) => ({ model: 'deepseek:m', toolkits: [tool] });`;
  const list = (body, ...args) => project({ 'shop.js': SHOP, 'm.js': head + body }).json('list', 'm.js', ...args);

  test.each([
    ['module.exports = [double, Base]', ['double', 'a', 'b']],
    ['exports.default = { double, refund }', ['double', 'refund']],
    ['module.exports = { Base, Child, child: new Child(), all: [double], double, other: null }', ['a', 'b', 'double']],
    ["module.exports = { Base, picked: [{ toolkit: Base, only: ['b'] }] }", ['b']],
    ['module.exports = { Base, tools: t.scanToolkits([refund]) }', ['refund']],
    ['module.exports = { Base, agent: t.createAgent(agent(double)) }', ['double']],
    ['module.exports = Promise.resolve(t.createAgent(agent(double)))', ['double']],
    ["t.registerAgent(agent(refund), 'billing')", ['refund']],
    ["t.registerAgent(agent(refund), 'billing'); t.registerAgent(agent(double))", ['double']],
  ])('is found in: %s', async (body, expected) => expect(names(await list(body))).toEqual(expected));

  test('is never guessed among several agents', async () => {
    const body = 'exports.one = t.createAgent(agent(double)); exports.two = t.createAgent(agent(refund));';
    await expect(list(body)).rejects.toThrow('several agents');
    expect(names(await list(body, '--export', 'two'))).toEqual(['refund']);
    await expect(list(body, '--export', 'three')).rejects.toThrow('no export "three". It exports one, two.');
  });
});
