import Ajv from 'ajv';
import fc from 'fast-check';
import { toStrictJsonSchema } from 'openai-7/lib/transform';
import { DefinitionError, initChatModel } from 'toolwright';
import { OPENAI_STRICT_LIMITS } from '../../src/models/presets';
import { dropNulls } from '../../src/models/strict/drop-nulls';
import { toStrictSchema } from '../../src/models/strict/strict-schema';
import { chatCall, chatReply, responsesReply } from '../support/provider-server';
import { served, tool } from './fixtures';

const text = { type: 'string' };
const object = (properties, required: string[] = []) => ({ type: 'object', properties, required });
const toolWith = (parameters, name = 'f') => ({ name, description: 'Does it.', parameters });

async function exchange(parameters, args = {}, spec = 'groq:m') {
  const { ask, sent } = await served(spec, [chatReply([chatCall('a', 'f', args)])], { strict: true });
  const { message } = await ask({ tools: [toolWith(parameters)] });
  return { ...sent().tools[0].function, args: message.toolCalls![0].args };
}

describe('strict mode', () => {
  test('makes an optional argument nullable on the wire, and absent again in the call', async () => {
    const schema = object({ city: text, unit: { enum: ['C', 'F'], default: 'C' }, days: { type: 'integer' } }, [
      'city',
    ]);
    const { strict, parameters, args } = await exchange(schema, { city: 'Oslo', unit: null, days: null });
    expect([strict, args]).toEqual([true, { city: 'Oslo' }]);
    expect(parameters).toEqual({
      type: 'object',
      properties: {
        city: text,
        unit: { anyOf: [{ type: 'string', enum: ['C', 'F'] }, { type: 'null' }], description: '(default: "C")' },
        days: { type: ['integer', 'null'] },
      },
      required: ['city', 'unit', 'days'],
      additionalProperties: false,
    });
  });

  test('finds absent keys in lists, recursion and the chosen branch of a union, and keeps a null that is meant', async () => {
    const keep = object({ kind: { const: 'keep' }, note: text }, ['kind']);
    const clear = object({ kind: { const: 'clear' }, note: { type: ['string', 'null'] } }, ['kind', 'note']);
    const edits = { type: 'array', items: { oneOf: [keep, { $ref: '#/$defs/clear' }] } };
    const schema = { ...object({ edits, next: { $ref: '#', description: 'More' } }, ['edits']), $defs: { clear } };
    const written = ['keep', 'clear'].map((kind) => ({ kind, note: null }));
    const sent = { edits: [], next: { edits: written, next: null } };
    const { args, parameters } = await exchange(schema, sent);
    expect(args).toEqual({ edits: [], next: { edits: [{ kind: 'keep' }, written[1]] } });
    expect(new Ajv().validate(parameters, sent)).toBe(true);
  });

  test.each([
    ['groq:m', { ...text, format: 'date', pattern: '^2', description: 'Day (minLength: 10)' }],
    ['deepseek:m', { ...text, pattern: '^2', description: 'Day (minLength: 10, format: "date")' }],
    ['azure:m', { ...text, description: 'Day (minLength: 10, pattern: "^2", format: "date")' }],
  ])('moves constraints that %s lacks into the description', async (spec, expected) => {
    const day = { ...text, description: 'Day', format: 'date', pattern: '^2', minLength: 10 };
    expect((await exchange(object({ day }, ['day']), {}, spec)).parameters.properties.day).toEqual(expected);
  });

  test('holds structured output to its schema, and drops its nulls', async () => {
    const { ask, sent } = await served('openai:m', [responsesReply('{"a":"x","b":null}')], { strict: true });
    const { message } = await ask({ outputSchema: object({ a: text, b: text }, ['a']), tools: [tool('f')] });
    expect(message.content).toBe('{"a":"x"}');
    expect(sent()).toMatchObject({ text: { format: { strict: true, schema: { required: ['a', 'b'] } } } });
    expect(sent().tools[0].strict).toBe(true);
  });

  test('names the tools that cannot fit, and refuses an outputSchema that cannot', () => {
    const nested = (depth) => (depth === 0 ? text : object({ a: nested(depth - 1) }));
    const misfits = {
      'both optional and nullable': { type: ['string', 'null'] },
      'keys that it does not list': { type: 'object', additionalProperties: text },
      'has no type': {},
      'uses prefixItems': { type: 'array', prefixItems: [text] },
      'uses allOf': { allOf: [text, { minLength: 1 }] },
      'not in $defs': { $ref: '#/properties/other' },
      'over 10 levels': nested(10),
      'over 1000 enum values': { enum: [...Array(1001).keys()] },
    };
    const tools = Object.values(misfits).map((value, index) => toolWith(object({ value }), `t${index}`));
    const setup = { tools: [tool('fine'), ...tools], outputSchema: text };
    expect(() => initChatModel('ollama:m').check(setup)).not.toThrow();

    const strict = initChatModel('ollama:m', { strict: true });
    expect(strict.warnings(setup)).toEqual(Object.keys(misfits).map(expect.stringContaining));
    expect(strict.warnings(setup)[0]).toMatch(/^Tool "t0" is sent without strict mode: "value" is both/);
    expect(() => strict.check({ tools })).not.toThrow();
    expect(() => strict.check(setup)).toThrow(DefinitionError);
    expect(() => strict.check(setup)).toThrow(/outputSchema .* not a single object/);
  });

  test("gives schemas that OpenAI's own converter leaves alone, and any valid value survives the round trip", () => {
    // A schema, a value for it, and that value as a strict model writes it.
    const scalar = (schema, values) => values.map((value) => ({ schema, value, written: value }));
    const { record } = fc.letrec<any>((tie) => ({
      node: fc.oneof(
        { maxDepth: 3 },
        scalar({ type: 'string', maxLength: 20 }, fc.string()),
        scalar({ type: 'integer', minimum: 0 }, fc.nat()),
        scalar({ enum: ['a', 'b'] }, fc.constantFrom('a', 'b')),
        tie('node').map(({ schema, value, written }) => ({
          schema: { type: 'array', items: schema },
          value: [value],
          written: [written],
        })),
        tie('record'),
      ),
      record: fc
        .array(fc.tuple(tie('node'), fc.constantFrom('required', 'given', 'absent')), { minLength: 1, maxLength: 3 })
        .map((fields) => {
          const made: any = { schema: object({}, []), value: {}, written: {} };
          fields.forEach(([{ schema, value, written }, use]: any, index) => {
            const key = `k${index}`;
            made.schema.properties[key] = schema;
            if (use === 'required') made.schema.required.push(key);
            if (use !== 'absent') made.value[key] = value;
            made.written[key] = use === 'absent' ? null : written;
          });
          return made;
        }),
    }));
    const ajv = new Ajv();
    const survives = ({ schema, value, written }) => {
      const strict = toStrictSchema(schema, OPENAI_STRICT_LIMITS);
      expect(strict.problems).toEqual([]);
      expect(toStrictJsonSchema(JSON.parse(JSON.stringify(strict.schema)))).toEqual(strict.schema);
      expect(ajv.validate(strict.schema, written)).toBe(true);
      dropNulls(written, schema);
      expect(written).toEqual(value);
    };
    fc.assert(fc.property(record, survives), { seed: 4, numRuns: 60 });
  });
});
