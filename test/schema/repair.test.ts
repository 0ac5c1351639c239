import { describeProblems } from '../../src/schema';
import { accepted, feedback, ofValue } from './checks';

const number = { type: 'number' };
const integer = { type: 'integer' };
const string = { type: 'string' };
const boolean = { type: 'boolean' };
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
const list = (items, rest = {}) => ({ type: 'array', items, ...rest });
const pet = {
  oneOf: [
    object({ kind: { const: 'cat' }, lives: integer }, { required: ['kind', 'lives'] }),
    object({ kind: { const: 'dog' }, name: string }, { required: ['kind', 'name'] }),
  ],
};

test.each<any>([
  [number, '5', 5],
  [number, ' -1.50\n', -1.5],
  [integer, '1e3', 1000],
  [boolean, 'True', true],
  [boolean, 'false', false],
  [string, 5, '5'],
  [{ enum: ['Red', 'Blue'] }, ' RED ', 'Red'],
  [{ enum: [1, 2] }, '2', 2],
  [{ enum: ['1', '2'] }, 2, '2'],
  [list(object({ n: integer })), '[{"n":"1"}, "{\\"n\\":2}", {"n":null}]', [{ n: 1 }, { n: 2 }, {}]],
  [{ type: 'array', prefixItems: [integer, string] }, ['1', 2], [1, '2']],
  [{ type: 'object', additionalProperties: boolean }, { a: 'TRUE' }, { a: true }],
  [{ anyOf: [integer, { type: 'null' }] }, '7', 7],
  [{ anyOf: [{ const: 'auto' }, integer] }, '7', 7],
  [{ allOf: [object({ a: integer }), object({ b: boolean })] }, { a: '1', b: 'true' }, { a: 1, b: true }],
  [pet, { kind: 'CAT', lives: '9' }, { kind: 'cat', lives: 9 }],
  [pet, '{"kind":"dog","name":7}', { kind: 'dog', name: '7' }],
  [
    { if: object({ a: { const: 1 } }), then: object({ b: integer }) },
    { a: 1, b: '2' },
    { a: 1, b: 2 },
  ],
  [{ ...string, format: 'date-time' }, '2024-01-05T10:00+0100', '2024-01-05T10:00:00+01:00'],
  [{ type: ['string', 'number'] }, '5', '5'],
  [object({ a: string, b: integer }), { a: '{"x":1}', b: '1' }, { a: '{"x":1}', b: 1 }],
  [{ ...number, multipleOf: 0.01 }, 19.99, 19.99],
])('for %j, %j arrives as %j', async (schema, x, expected) => {
  expect(await accepted(ofValue(schema), { x })).toEqual({ x: expected });
});

test.each<any>([
  ...['', ' ', '5 kg', '0x10', '1,000', '007', '+15551234', 'NaN', 'Infinity', true, null, [5]].map((x) => [
    number,
    x,
    'expected a number',
  ]),
  [number, '9007199254740993', 'too large to be read exactly'],
  [number, '1e999', 'too large to be read exactly'],
  [integer, 2 ** 53, 'too large to be read exactly'],
  [integer, '1.5', 'expected an integer'],
  [boolean, 'yes', 'expected true or false'],
  [boolean, 1, 'expected true or false'],
  [string, 1e21, 'put it in quotes'],
  [string, { a: 1 }, 'expected a string'],
  [{ enum: ['mb', 'MB'] }, 'Mb', 'expected one of "mb", "MB"'],
  [list(string), 'a', 'expected an array, each item a string'],
  [list({ enum: ['C', 'G'] }), 'GC', 'expected an array, each item one of "C", "G"'],
  [list(string), '["a", "b', 'could not be read as valid JSON'],
  [list(string), '[1.10]', 'put it in quotes'],
  [list(number), '[9007199254740993]', 'too large to be read exactly'],
  [list({}), '['.repeat(65) + ']'.repeat(65), 'nested over 64 levels'],
  [list({}), '['.repeat(64) + ']'.repeat(64), 'nested over 64 levels'],
  [list(integer), [1, null], 'x[1]: expected an integer'],
  [
    list({}, { uniqueItems: true }),
    [
      { valueOf: 1, a: 2 },
      { a: 2, valueOf: 1 },
    ],
    'without duplicates',
  ],
  [{ ...string, format: 'date-time' }, '2024-01-05', 'the time is missing'],
  [{ anyOf: [{ ...integer, maximum: 10 }, string] }, 50, 'expected an integer, at most 10, or a string'],
  [{ anyOf: [list(integer), list(string)] }, [1, '2'], 'x[1]: expected an integer'],
  [{ oneOf: [integer, number] }, 1, 'fits more than one form'],
  [pet, { kind: 'bird' }, '- x.kind: expected one of "cat", "dog"; received "bird"'],
  [pet, { kind: 'Dog' }, '- x.name: is required; expected a string'],
])('for %j, %j is refused', async (schema, x, message) => {
  expect(await feedback(ofValue(schema), { x })).toContain(message);
});

test('a number whose spelling was lost does not become a string', async () => {
  expect(await feedback(ofValue(string), { x: 1.1 }, { respelled: [1.1] })).toContain('put it in quotes');
  expect(await accepted(ofValue(number), { x: 1.1 }, { respelled: [1.1] })).toEqual({ x: 1.1 });
});

describe('huge input', () => {
  test('a million bad items give bounded feedback that counts them all', async () => {
    const checked: any = ofValue(list(integer)).check({ x: Array(1_000_000).fill(true) });
    const lines = describeProblems(checked.problems).split('\n');
    expect(checked.problems.length).toBeLessThanOrEqual(101);
    expect(lines.join('\n').length).toBeLessThan(4_100);
    expect(lines.at(-1)).toBe(`- and ${1_000_000 - (lines.length - 1)} more`);
  });

  test('uniqueItems finds the one duplicate in a long list', async () => {
    const x = Array.from({ length: 100_000 }, (_, n) => ({ n: n % 99_999 }));
    expect(await feedback(ofValue(list({}, { uniqueItems: true })), { x })).toContain('without duplicates');
  });

  test('unions nested 60 deep are validated, repaired and explained without trying every route', async () => {
    const node = { $ref: '#/$defs/node' };
    const branch = (key) => object({ next: node, [key]: integer }, { additionalProperties: false });
    const schema = ofValue(node, { $defs: { node: { anyOf: ['a', 'b', 'c'].map(branch) } } });
    const nest = (leaf) => Array.from({ length: 60 }).reduce((next) => ({ next, c: 1 }), leaf);
    expect(await accepted(schema, { x: nest({ c: '2' }) })).toEqual({ x: nest({ c: 2 }) });
    expect((await feedback(schema, { x: nest({ c: 'no' }) })).length).toBeLessThan(4_100);
  });

  test('long keys, values and messages are cut', async () => {
    const long = 'x'.repeat(1_000_000);
    const text = await feedback(ofValue(integer, { additionalProperties: false }), { x: long, [long]: 1 });
    expect(text.length).toBeLessThan(400);
    expect(describeProblems([{ path: 'a', message: `b\n${long}` }])).toMatch(/^- a: b x{998}…$/);
  });
});
