import 'reflect-metadata';
import Ajv from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { Field } from '../../src/decorators/field';
import { Int } from '../../src/decorators/value-options';
import { deepFreeze, ofArgs, ofSource, ofValue } from './checks';

const ajv = addFormats(new Ajv({ strict: false, validateSchema: false, code: { optimize: false } }));
const key = fc.constantFrom('a', 'b', 'c');
const small = fc.integer({ min: 0, max: 3 });
const scalar = fc.constantFrom(
  null,
  true,
  false,
  0,
  1,
  2,
  3,
  1.5,
  -1,
  '',
  'a',
  'A',
  'ab',
  '😀',
  '1',
  ' 2',
  'true',
  '[1]',
  '{"a":"1"}',
  'a@b.example',
  '2024-02-29',
  '2023-02-29',
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(key, tie('json'), { noNullPrototype: true }),
  ),
}));
const some = (model) => fc.record(model, { requiredKeys: [], noNullPrototype: true });
const typeName = fc.constantFrom('string', 'number', 'integer', 'boolean', 'null', 'array', 'object');
const numeric = { minimum: small, exclusiveMaximum: small, multipleOf: fc.constantFrom(0.5, 2) };
const textual = {
  minLength: small,
  maxLength: fc.constant(10),
  pattern: fc.constant('^.$|-|@'),
  format: fc.constantFrom('email', 'date'),
};

const { schema: anySchema } = fc.letrec((tie) => {
  const inner = tie('schema');
  const several = fc.array(inner, { minLength: 1, maxLength: 3 });
  return {
    schema: fc.oneof(
      { maxDepth: 3 },
      some({ type: fc.oneof(typeName, fc.uniqueArray(typeName, { minLength: 1 })), ...numeric, ...textual }),
      some({ enum: fc.array(json, { minLength: 1, maxLength: 4 }) }),
      some({
        type: fc.constant('array'),
        items: inner,
        prefixItems: several,
        maxItems: small,
        uniqueItems: fc.boolean(),
      }),
      some({
        type: fc.constant('object'),
        properties: fc.dictionary(key, inner, { noNullPrototype: true }),
        patternProperties: some({ '[ab]': inner }),
        additionalProperties: fc.oneof(fc.boolean(), inner),
        required: fc.uniqueArray(key, { maxLength: 1 }),
        minProperties: fc.constant(1),
      }),
      fc.tuple(fc.constantFrom('anyOf', 'oneOf', 'allOf'), several).map(([keyword, list]) => ({ [keyword]: list })),
      fc.record({ if: inner, then: inner, else: inner }),
      fc.record({ not: inner }),
    ),
  };
});

const valueOptions = fc
  .tuple(
    fc.oneof(
      some(numeric).chain((rules) => fc.constantFrom<any>(Number, Int).map((type) => [type, rules])),
      some(textual).map((rules) => [String, rules]),
      fc.constantFrom<any>([Boolean, {}], [Object, { maxProperties: 1 }], [String, { enum: ['a', '1'] }]),
      fc.constantFrom<any>([[Int], { uniqueItems: true }], [[String], { enum: ['a', 'ab'], minItems: 1 }]),
    ),
    some({ optional: fc.boolean(), nullable: fc.boolean() }),
  )
  .map(([[type, rules], flags]: any) => ({ type: () => type, ...rules, ...flags }));

function asDto(fields) {
  class Dto {}
  for (const [name, options] of Object.entries<any>(fields)) Field(options)(Dto.prototype, name);
  return ofSource(Dto);
}

test.each<any>([
  ['JSON Schema', anySchema.map((schema) => ofValue(schema)), 300],
  ['@Arg', valueOptions.map((x) => ofArgs({ x })), 100],
  ['a DTO', valueOptions.map((x) => asDto({ x })), 100],
])('for %s, what is enforced is what an independent validator reads in the schema', (_, schemas, numRuns) => {
  const seen = { valid: 0, repaired: 0, refused: 0 };
  const agrees = (schema, values) => {
    const isValid = ajv.compile(schema.jsonSchema);
    for (const x of values) {
      const input = deepFreeze({ x });
      const checked = schema.check(input);
      if (isValid(input)) {
        expect(checked).toEqual({
          ok: true,
          value: input,
          repaired: input,
          withDefaults: expect.any(Function),
          defaultsBeyond: expect.any(Function),
        });
        seen.valid++;
      } else if (checked.ok) {
        expect(isValid(checked.repaired)).toBe(true);
        seen.repaired++;
      } else {
        expect(checked.problems).not.toEqual([]);
        seen.refused++;
      }
    }
  };
  fc.assert(fc.property(schemas, fc.array(json, { minLength: 20, maxLength: 20 }), agrees), {
    seed: 2,
    numRuns,
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});
