import { project, SHOP, tsconfig } from './project';

const IMPORTS = `import { Arg, Tool, Toolkit, registerAgent } from 'toolwright'; import { Service } from 'typedi';`;
const toolkit = (name, constructor = '', parameters = '') => `
  @Toolkit() export class ${name} {
    constructor(${constructor}) {}
    @Tool({ description: 'Go.' }) go${name}(${parameters}) {}
  }`;
const problem = (severity, area, text) => ({ severity, area, message: expect.stringContaining(text) });
const check = (source, config: object = tsconfig(), ...args) =>
  project({ 'tools.ts': IMPORTS + source, 'tsconfig.json': config }).json('check', 'tools.ts', ...args);

test('passes a sound module, for a provider and with no key', async () => {
  const result = await project({ 'shop.js': SHOP }).run('check', 'shop.js', '--provider', 'Azure', '--strict');
  expect(result).toMatchObject({ code: 0, stdout: '3 tools: 0 errors, 0 warnings.\n' });
});

test('warns of a SQLite file that is missing', async () => {
  const source = "exports.sql = new (require('toolwright/toolkits').SqlToolkit)({ sqlite: 'shop.db' });";
  expect(await project({ 'tools.js': source }).json('check', 'tools.js')).toEqual({
    ok: true,
    tools: 3,
    problems: [problem('warning', 'services', 'shop.db, so every query will fail')],
  });
});

test('lists compiler settings and every definition mistake, and exits with 1', async () => {
  const source = toolkit('A', '', "@Arg('tags') tags: string[], extra: number");
  const { run } = project({
    'tools.ts': `${IMPORTS}${source} registerAgent({ model: 'openai:m', toolkits: [A] });`,
    'tsconfig.json': tsconfig({ experimentalDecorators: false }),
  });
  const { code, stdout } = await run('check', 'tools.ts');
  expect(stdout).toMatch(/^error \(compiler\).*experimentalDecorators.*parameter 2.*\n3 errors/s);
  expect(stdout).toContain('error (definitions): A.goA, parameter 1 ("tags")');
  expect(code).toBe(1);
});

test('fails without emitDecoratorMetadata only if something needs it', async () => {
  const config = tsconfig({ emitDecoratorMetadata: false });
  const warning = problem('warning', 'compiler', 'Set "emitDecoratorMetadata": true in tsconfig.json');
  expect(await check(toolkit('A', '', "@Arg('id') id: string"), config)).toEqual({
    ok: false,
    problems: [warning, problem('error', 'definitions', 'cannot tell its type')],
  });
  const explicit = toolkit('A', '', "@Arg('id', { type: () => String }) id: string");
  expect(await check(explicit, config)).toEqual({ ok: true, tools: 1, problems: [warning] });
});

test('warns of what a DTO leaves unknown or hidden, and finds a mistake in returns', async () => {
  const { problems } = await check(`
    import { Args } from 'toolwright'; import { IsDefined } from 'class-validator';
    class Note { @IsDefined() body: string | number; static _OPENAPI_METADATA_FACTORY = () => ({ owner: {} }); }
    export class Notes { @Tool({ description: 'Save.', returns: () => Promise }) save(@Args() note: Note) {} }`);
  expect(problems).toEqual([
    problem('error', 'definitions', 'Notes.save, returns: its type is not one that JSON can carry'),
    problem('warning', 'definitions', 'Note.body: its type is unknown, so it takes any JSON value'),
    problem('warning', 'definitions', 'Note.owner: it has no validator, so the model cannot fill it'),
  ]);
});

test('reports a tsconfig.json that cannot be read once', async () => {
  const { problems } = await check(toolkit('A'), { extends: './gone.json' });
  expect(problems).toEqual([problem('error', 'compiler', 'gone.json')]);
});

test('finds services that are unregistered, that throw, or that would get undefined', async () => {
  const services = `
    class Mailer {}
    interface Clock {}
    @Service() class Database { constructor() { throw new Error('No DATABASE_URL'); } }
    @Service() class Calendar { constructor(private clock: Clock) {} }`;
  const toolkits = [
    toolkit('A', 'private mailer: Mailer'),
    toolkit('B', 'private database: Database'),
    toolkit('C', 'private calendar: Calendar'),
    toolkit('D', 'private limit: number = 5'),
  ];
  expect((await check(services + toolkits.join(''))).problems).toEqual([
    problem('error', 'services', 'A cannot be built. ServiceNotFoundError: Service with "Mailer"'),
    problem('error', 'services', 'B cannot be built. Error: No DATABASE_URL (tools.ts:4)'),
    problem('error', 'services', 'Calendar, constructor parameter 1'),
  ]);
});

test("applies strict mode and a provider's limits only when asked", async () => {
  const { json } = project({
    'shop.js': SHOP,
    'many.js': `module.exports = Array.from({ length: 129 }, (_, n) => require('./shop').tool('t' + n, () => ''));`,
    'vague.js': `const schema = { type: 'object', properties: { note: { type: ['string', 'null'] } } };
      module.exports = require('./shop').tool('edit', () => '', { schema });`,
  });
  expect((await json('check', 'many.js', '--provider', 'gemini')).ok).toBe(true);
  expect((await json('check', 'many.js', '--model', 'openai:m')).problems).toEqual([
    problem('error', 'provider', 'openai takes at most 128'),
  ]);
  expect((await json('check', 'vague.js')).ok).toBe(true);
  expect((await json('check', 'vague.js', '--strict')).problems).toEqual([
    problem('warning', 'provider', 'Tool "edit" is sent without strict mode'),
  ]);
});
