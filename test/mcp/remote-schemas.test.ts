import fc from 'fast-check';
import { usableSchema } from '../../src/mcp/client/remote-schema';
import { lintJsonSchema } from '../../src/schema/lint-json-schema';
import { connected, listed, offering, text } from './support/remote';

async function toolWith(value, more = {}) {
  const inputSchema = { type: 'object', properties: { value }, ...more };
  const echo = (params) => ({ content: [text(JSON.stringify(params.arguments.value))] });
  const { tools, call } = await connected({ transport: await offering([listed('set', { inputSchema })], echo) });
  return { shown: tools.get('set').parameters as any, send: (given) => call('set', { value: given }) };
}

const string = (more) => ({ type: 'string', ...more });

test.each<[string, object, unknown, object?]>([
  ['a bound of draft 4', { type: 'integer', minimum: 0, exclusiveMinimum: false }, 0],
  ['a uuid without dashes', string({ format: 'uuid' }), '11111111222243338444555555555555'],
  ['a time without a zone', string({ format: 'date-time' }), '2026-01-02 03:04'],
  ["Python's named group", string({ pattern: '^(?P<major>\\d+)$' }), '12'],
  ["Python's letters", string({ pattern: '^\\w+$' }), 'Åse'],
  ["Ruby's anchors", string({ pattern: '\\A[a-z]+\\z' }), 'abc'],
  ['a POSIX class', string({ pattern: '^[[:alpha:]]+$' }), 'abc'],
  ['a category beside an escape of another language', string({ pattern: '^\\p{L}+\\:$' }), 'é:'],
  ['an inline flag', string({ pattern: '(?i)^abc$' }), 'ABC'],
  ['required as a flag', string({ required: true }), 'a'],
  ['an unknown type', { type: 'int' }, 5],
  ["PHP's empty object", { type: 'object', properties: [], required: null }, { a: 1 }],
  ['a word for a schema', { type: 'object', properties: { a: 'string' }, additionalProperties: false }, { a: 'b' }],
  ['foreign patterns for keys', { patternProperties: { '^\\w+$': {} }, additionalProperties: false }, { é: 1 }],
  ['a reference to nowhere', { $ref: '#/$defs/absent' }, 1],
  ['a reference to a file', { $ref: 'common.json#/id' }, 1],
  ['a reference to itself', { $ref: '#/properties/value' }, 1],
  ['branches that differ by format', { oneOf: [string({ format: 'uri' }), string({ format: 'uuid' })] }, 'a:b'],
  [
    'a format that is ruled out',
    string({ not: { $ref: '#/$defs/mail' } }),
    'a',
    { $defs: { mail: { format: 'email' } } },
  ],
  ['a format under components', { $ref: '#/components/id' }, 'a', { components: { id: string({ format: 'uuid' }) } }],
])('a good call gets past %s', async (_, schema, value, more = undefined) => {
  const { send } = await toolWith(schema, more);
  expect(await send(value)).toMatchObject({ status: 'success', content: JSON.stringify(value) });
});

test.each<[object, unknown, object?]>([
  [{ type: 'integer', minimum: 0, exclusiveMinimum: true }, 0],
  [string({ pattern: '^[A-Z]\\d+$' }), 'x'],
  [string({ pattern: '^[\\p{L} ]+$' }), '!'],
  [string({ format: 'uuid', maxLength: 3 }), 'abcd'],
  [string({ not: { const: 'root' } }), 'root'],
  [{ $ref: '#size' }, 'many', { $defs: { a: { $anchor: 'size', type: 'integer' } } }],
  [{ $ref: 'urn:a#/$defs/a' }, 'many', { $id: 'urn:a', $defs: { a: { type: 'integer' } } }],
])('what we can judge still holds: %j', async (schema, value, more = undefined) => {
  expect((await (await toolWith(schema, more)).send(value)).content).toMatch(/^Invalid arguments/);
});

test('the model still reads what is left to the server', async () => {
  const { shown } = await toolWith(string({ description: 'The page.', format: 'uuid', pattern: '\\A.' }));
  expect(shown.properties.value).toEqual(string({ description: 'The page. (format: uuid) (pattern: \\A.)' }));
});

test('a property may be named like a keyword', async () => {
  const value = { type: 'object', properties: { id: string({}), format: string({}) }, default: { format: 'a' } };
  expect((await toolWith(value)).shown.properties.value).toEqual(value);
});

test('only the definitions in use are sent', async () => {
  const node = { type: 'object', properties: { next: { $ref: '#/$defs/node' }, id: { $ref: '#/definitions/id' } } };
  const $defs = { node, spare: { $ref: '#/$defs/other' }, other: string({}) };
  const { shown } = await toolWith({ $ref: '#/$defs/node' }, { $defs, definitions: { id: string({}), b: {} } });
  expect([shown.$defs, shown.definitions]).toEqual([{ node }, { id: string({}) }]);
  const components = { schemas: { page: { $ref: '#/$defs/other' } } };
  expect((await toolWith({ $ref: '#/components/schemas/page' }, { $defs, components })).shown.$defs).toEqual({
    other: string({}),
  });
});

test('whatever its keywords hold, a schema comes out sound', () => {
  const keyword = fc.constantFrom(
    ...'type properties items required enum anyOf oneOf not pattern minimum exclusiveMinimum $ref $defs a'.split(' '),
  );
  const leaf = fc.constantFrom(null, true, 1, 'string', '(', '#', '#/$defs/a', '#/properties/a', '#/not', '#/a');
  const { schema } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, leaf, tie('schema'), fc.array(tie('value'), { maxLength: 2 })),
    schema: fc.dictionary(keyword, tie('value'), { maxKeys: 4 }),
  }));
  fc.assert(
    fc.property(schema, (given) => expect(lintJsonSchema(usableSchema(given))).toEqual([])),
    { seed: 17, numRuns: 1000 },
  );
});
