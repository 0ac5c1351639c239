import { Int } from '../../src/decorators/value-options';
import { accepted, feedback, mistakesOf, ofArgs } from './checks';

enum Level {
  Low,
  High,
}
enum Colour {
  Red = 'red',
  Blue = 'blue',
}

test('parameters become one compact, closed object', () => {
  const schema = ofArgs({
    title: { reflected: String, description: 'Title', pattern: /^[A-Z]/ },
    seats: { reflected: Number, type: () => Int, minimum: 1, default: 1 },
    level: { reflected: Level, enum: Level, optional: true },
    colours: { reflected: Array, enum: Colour, minItems: 1 },
    grid: { type: () => [[Number]], maximum: 9, optional: true },
    due: { reflected: Date, nullable: true },
    extra: { type: () => Object, optional: true },
  });
  expect(schema.jsonSchema).toEqual({
    type: 'object',
    properties: {
      title: { type: 'string', description: 'Title', pattern: '^[A-Z]' },
      seats: { type: 'integer', minimum: 1, default: 1 },
      level: { type: 'integer', enum: [0, 1] },
      colours: { type: 'array', items: { type: 'string', enum: ['red', 'blue'] }, minItems: 1 },
      grid: { type: 'array', items: { type: 'array', items: { type: 'number', maximum: 9 } } },
      due: { type: ['string', 'null'], format: 'date-time' },
      extra: { type: 'object' },
    },
    required: ['title', 'colours', 'due'],
    additionalProperties: false,
  });
});

test('a check is synchronous, and tells the repaired input from the value', () => {
  const schema = ofArgs({ a: { reflected: Number }, b: { reflected: String, default: 'x' } });
  expect(schema.check({ a: '1' })).toEqual({
    ok: true,
    value: { a: 1, b: 'x' },
    repaired: { a: 1 },
    withDefaults: expect.any(Function),
    defaultsBeyond: expect.any(Function),
  });
});

test.each([{}, null, undefined])('a tool without arguments takes %p', async (input) => {
  expect(await accepted(ofArgs({}), input)).toEqual({});
});

test('null means the default for an optional argument, and itself for a nullable one', async () => {
  const schema = ofArgs({
    a: { reflected: Number, default: 3 },
    b: { enum: ['x'], default: 'x', nullable: true },
    c: { reflected: String, optional: true },
  });
  expect(await accepted(schema, { a: null, b: null, c: null })).toStrictEqual({ a: 3, b: null });
});

test('a value shares nothing with the input or with a default', async () => {
  const fallback = { tags: ['a'] };
  const schema = ofArgs({ a: { type: () => Object, default: fallback }, b: { type: () => [Object] } });
  const input = { b: [{ deep: [1] }] };
  const first = await accepted(schema, input);
  first.a.tags.push('b');
  first.b[0].deep.push(2);
  expect(await accepted(schema, input)).toEqual({ a: { tags: ['a'] }, b: [{ deep: [1] }] });
  expect(fallback).toEqual({ tags: ['a'] });
});

test('keys named like members of Object.prototype are ordinary data', async () => {
  const text = '{"__proto__":{"admin":true},"constructor":"x","toString":1,"valueOf":2,"then":3}';
  const schema = ofArgs({ data: { type: () => Object }, toString: { reflected: String, optional: true } });
  const value = await accepted(schema, { data: JSON.parse(text) });
  expect(JSON.stringify(value.data)).toBe(text);
  expect(value.data.admin).toBeUndefined();
  expect(value.toString).toBeUndefined();
  expect(await feedback(schema, JSON.parse('{"data":{},"__proto__":{}}'))).toContain(
    '__proto__: there is no such argument',
  );
  expect(await feedback(ofArgs({ valueOf: { reflected: String } }), {})).toContain('valueOf: is required');
});

test('feedback has one line for each path, with what was expected', async () => {
  const schema = ofArgs({
    seats: { type: () => Int, minimum: 1, maximum: 9 },
    colours: { type: () => [String], enum: Colour },
    title: { reflected: String, minLength: 2 },
  });
  expect((await feedback(schema, { seats: '12', colours: ['RED', 'green'], 'titel\n- x': 'a' })).split('\n')).toEqual([
    '- title: is required; expected a string, at least 2 characters',
    '- seats: expected an integer, at least 1, at most 9; received 12',
    '- colours[1]: expected one of "red", "blue"; received "green"',
    '- ["titel\\n- x"]: there is no such argument; expected only seats, colours, title',
  ]);
});

test('a circular value from a developer is refused', async () => {
  const data: any = {};
  data.left = data.right = data;
  const checked = await ofArgs({ data: { type: () => Object } }).check({ data });
  expect(checked).toEqual({ ok: false, problems: [{ path: '', message: expect.stringContaining('64 levels') }] });
});

describe('dates', () => {
  const schema = ofArgs({
    at: { reflected: Date, optional: true },
    day: { reflected: Date, format: 'date', optional: true },
  });

  test.each([
    ['2024-02-29T10:30:00Z', '2024-02-29T10:30:00.000Z'],
    ['2024-02-29 10:30:00+01', '2024-02-29T09:30:00.000Z'],
    [' 2024-02-29t10:30z ', '2024-02-29T10:30:00.000Z'],
    ['2024/2/29 10:30:00,5 -0130', '2024-02-29T12:00:00.500Z'],
    ['20240229T103000Z', '2024-02-29T10:30:00.000Z'],
    ['2024-02-29 10:30 UTC', '2024-02-29T10:30:00.000Z'],
    ['0099-02-28', '0099-02-28T00:00:00.000Z'],
    [new Date(5), '1970-01-01T00:00:00.005Z'],
  ])('%p is read as %s', async (at, expected) => {
    expect((await accepted(schema, { at })).at.toISOString()).toBe(expected);
  });

  test.each([
    ['2024-02-30T10:00:00Z', 'the calendar has no such day'],
    ['1900-02-29', 'the calendar has no such day'],
    ['2024-02-01T10:00:00', 'the time zone is missing'],
    ['01/02/2024', 'the order of day and month is ambiguous'],
    ['2024-02-01T24:30:00Z', 'in date-time format'],
    ['tomorrow', 'such as 2025-01-31T09:30:00Z'],
    [1700000000, 'received "1700000000"'],
    [new Date(NaN), 'Invalid Date'],
  ])('%p is refused: %s', async (at, cause) => {
    expect(await feedback(schema, { at })).toContain(cause);
  });

  test('a day is its start in UTC, and never swallows a time', async () => {
    const day = new Date('2024-03-01T00:00:00Z');
    expect(await accepted(schema, { day: '2024-03-01' })).toEqual({ day });
    expect(await accepted(schema, { day })).toEqual({ day });
    expect(await feedback(schema, { day: '2024-03-01T10:00:00Z' })).toContain('the time would be lost');
    expect(await accepted(ofArgs({ day: { reflected: Date, format: 'date', default: day } }), {})).toEqual({ day });
  });
});

test.each([
  [{ reflected: Array }, 'cannot tell the item type of an array. Add type: () => [String] to its @Arg.'],
  [{ reflected: Object, default: 5 }, 'cannot tell its type. Add type: () => String'],
  [{}, 'cannot tell its type'],
  [{ reflected: Map }, 'cannot tell its type'],
  [{ type: String }, 'type must be a function that returns the type'],
  [{ type: () => undefined }, 'its type is not one that JSON can carry'],
  [{ type: () => [String, Number] }, 'its type is not one that JSON can carry'],
  [{ type: () => JSON.parse('') }, 'its type function threw'],
  [{ type: () => class Bare {} }, 'Bare has no property that a model may fill'],
  [{ reflected: Number, minLength: 1 }, 'minLength applies only to strings'],
  [{ type: () => [String], minLength: 1 }, 'minLength does not apply to a list. Use minItems.'],
  [{ reflected: Number, min: 1 }, 'there is no option "min"'],
  [{ reflected: Number, minimum: '1' }, 'minimum must be a number'],
  [{ reflected: Number, minimum: 2, maximum: 1 }, 'minimum is above maximum'],
  [
    { reflected: Number, minimum: 1, default: 0 },
    'the default breaks its own rules (expected a number, at least 1; received 0)',
  ],
  [{ reflected: Number, default: '5' }, 'the default breaks its own rules'],
  [{ reflected: String, default: null }, 'the default breaks its own rules'],
  [{ reflected: Number, default: NaN }, 'the default is NaN'],
  [{ reflected: String, pattern: '(' }, 'pattern must be a valid regular expression'],
  [{ reflected: String, pattern: /a/i }, 'cannot have the flags "i"'],
  [{ reflected: String, format: 'e-mail' }, 'the format "e-mail" is unknown'],
  [{ reflected: Date, format: 'email' }, 'a Date cannot have the format "email"'],
  [{ reflected: String, enum: [] }, 'enum has no values'],
  [{ type: () => String, enum: [1] }, 'enum has a value of another type'],
])('%p is a definition mistake: %s', (options, mistake) => {
  const mistakes = mistakesOf((report) => ofArgs({ a: options }, report));
  expect(mistakes).toEqual([expect.stringContaining(mistake)]);
  expect(mistakes[0]).toMatch(/^a: .*\.$/);
});
