import Ajv from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import { fullFormats } from 'ajv-formats/dist/formats';
import { sampleArguments } from 'toolwright/testing';
import { describeWithData, readJsonLines } from '../support/data';

// ajv judges here, because the generator itself relies on the package's own validator.
const ajv = addFormats(
  new Ajv({ strict: false, validateSchema: false, multipleOfPrecision: 9, logger: false, code: { optimize: false } }),
);
const holding = (value, rest = {}) => ({ type: 'object', properties: { value }, required: ['value'], ...rest });
const text = (rest) => ({ type: 'string', ...rest });

function expectValid(schema) {
  for (const optional of [false, true]) {
    const args = sampleArguments(schema, { optional });
    expect({ args, errors: ajv.validate(schema, args) ? [] : ajv.errors }).toEqual({ args, errors: [] });
    expect(sampleArguments(schema, { optional })).toEqual(args);
  }
}

test.each<object>([
  { type: 'integer', minimum: 18, maximum: 20 },
  { type: 'integer', exclusiveMaximum: -5 },
  { type: 'integer', exclusiveMinimum: 100, multipleOf: 7 },
  { type: 'integer', multipleOf: 0.4 },
  { type: 'integer', minimum: Number.MAX_SAFE_INTEGER },
  { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 0.001 },
  { type: 'number', minimum: 0.25, maximum: 0.35, multipleOf: 0.1 },
  { type: 'number', minimum: 0.5, maximum: 0.5 },
  { type: 'integer', default: 'ten' },
  text({ minLength: 300 }),
  text({ maxLength: 0 }),
  text({ minLength: 20, maxLength: 20, pattern: '^[A-Z]+$' }),
  text({ minLength: 9, pattern: '^x' }),
  text({ enum: ['a', 'long'], minLength: 2 }),
  { type: ['null', 'boolean'] },
  { const: { deep: [1] } },
  { not: { type: 'string' } },
  { type: 'array', minItems: 5, uniqueItems: true, items: text({ format: 'email' }) },
  { type: 'array', minItems: 3, uniqueItems: true, items: holding({ type: 'integer' }) },
  { type: 'array', prefixItems: [{ type: 'number' }, text({})], items: false, minItems: 2 },
  { type: 'array', items: { type: 'integer' }, contains: { minimum: 5 } },
  { type: 'array', maxItems: 0 },
  { type: 'object', minProperties: 2, additionalProperties: { type: 'integer' } },
  { type: 'object', minProperties: 1, patternProperties: { '^x-\\d$': text({}) }, additionalProperties: false },
  { allOf: [{ type: 'integer', minimum: 10 }, { multipleOf: 4 }, { multipleOf: 7 }] },
  { anyOf: [{ type: 'integer', minimum: 2, maximum: 1 }, text({ format: 'date' })] },
  { oneOf: [{ type: 'integer' }, { type: 'integer', maximum: 5 }] },
  { properties: { a: text({}), b: text({}) }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
  { properties: { a: text({}), b: text({}) }, required: ['a'], dependentRequired: { a: ['b'] } },
  { required: ['a'], if: { properties: { a: text({}) } }, then: { required: ['b'] }, else: false },
])('makes the same valid value each time for %j', (schema) => expectValid(holding(schema)));

test('meets every string format', () => {
  const names = Object.keys(fullFormats).filter((name) => (fullFormats[name] as any).type !== 'number');
  for (const format of names) expectValid(holding(text({ format })));
});

test.each([
  '^[A-Z]{2}-\\d{4,6}$',
  '^(?:red|green)(, (red|green))*$',
  '^\\+[1-9]\\d{7,14}$',
  '^#([0-9a-fA-F]{3}){1,2}$',
  '^(?=.*[a-z])(?=.*[A-Z])(?=.*\\d)(?=.*[!@#]).{8,}$',
  '^(?!a)[^\\s/]+\\.pdf$',
  '^(?<mark>["\'])\\w+\\1$',
  '^\\p{Script=Greek}{3}[\\u4e00-\\u9fa5]$',
])('meets the pattern %s', (pattern) => expectValid(holding(text({ pattern }))));

test('ends recursion through lists, optional properties, unions and the root', () => {
  const self = { $ref: '#/$defs/node' };
  const nodes = [
    holding({ type: 'array', items: self }),
    { type: 'object', properties: { left: self, right: self } },
    { anyOf: [{ type: 'object', properties: { a: self, b: self }, required: ['a', 'b'] }, { type: 'number' }] },
    holding({ anyOf: [{ $ref: '#' }, { type: 'null' }] }),
  ];
  for (const node of nodes) expectValid(holding(self, { $defs: { node } }));
});

test('gives required arguments alone unless asked, and prefers examples and defaults', () => {
  const properties = { city: text({ examples: ['Oslo'] }), days: { type: 'integer', default: 7 } };
  const schema = { type: 'object', properties, required: ['city'] };
  expect(sampleArguments(schema)).toEqual({ city: 'Oslo' });
  expect(sampleArguments(schema, { optional: true })).toEqual({ city: 'Oslo', days: 7 });
});

test.each([
  [holding(holding({ type: 'integer', minimum: 2, maximum: 1 })), '"value.value"'],
  [holding(text({ pattern: '^(?=b)a$' })), '"value"'],
  [holding({ type: 'array', minItems: 3, uniqueItems: true, items: { type: 'boolean' } }), '"value"'],
  [holding({ type: 'array', minItems: 1e9 }), '"value"'],
  [holding({ $ref: '#' }), '"value.value"'],
  [holding(text({}), { maxProperties: 0 }), 'the arguments as a whole'],
])('says where it finds no valid value in %j', (schema, place) => {
  expect(() => sampleArguments(schema)).toThrow(`No valid value was found for ${place}.`);
});

describeWithData('the tools of BFCL', () => {
  test('all get valid arguments', () => {
    const tools = readJsonLines('bfcl/cases.jsonl').flatMap((entry) => entry.tools);
    const schemas = new Set(tools.map((tool) => JSON.stringify(tool.parameters)));
    for (const schema of schemas) expectValid(JSON.parse(schema));
    expect(schemas.size).toBeGreaterThan(1000);
  });
});
