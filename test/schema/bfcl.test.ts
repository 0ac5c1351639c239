import Ajv from 'ajv';
import { Type } from 'class-transformer';
import * as v from 'class-validator';
import { Arg, Args, createAgent, Field, initChatModel, Int, Tool } from 'toolwright';
import { describeWithData, readJsonLines } from '../support/data';
import { chatCall, chatReply, startProvider } from '../support/provider-server';

const cases = (category, numbers) => numbers.map((number) => `${category}_${number}`);

/** A parameter takes any JSON value, and `@Arg` has no such type. (A DTO has: `@Allow()`.) */
const HAS_UNTYPED_PARAMETER = [
  ...cases('simple_python', [109]),
  ...cases(
    'simple_java',
    [
      0, 1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 19, 20, 21, 29, 30, 31, 33, 34, 36, 37, 39, 40, 41, 42, 43,
      46, 48, 50, 51, 52, 54, 55, 56, 59, 60, 61, 62, 64, 65, 66, 70, 71, 75, 81, 83, 84, 85, 86, 89, 90, 91, 93, 94,
      95, 96, 97, 99,
    ],
  ),
  ...cases(
    'simple_javascript',
    [1, 2, 7, 8, 10, 13, 14, 17, 20, 25, 27, 29, 31, 33, 34, 35, 36, 41, 42, 43, 44, 46, 48],
  ),
  ...cases('multiple', [181]),
  ...cases('parallel_multiple', [57, 194]),
];

/** A parameter is named `config`, which `@Arg` reserves. */
const HAS_RESERVED_NAME = ['simple_java_20'];

const ajv = new Ajv({ strict: false, validateFormats: false });
const SCALARS = { string: String, integer: Int, number: Number, boolean: Boolean, object: Object };
const VALIDATORS = { string: v.IsString, integer: v.IsInt, boolean: v.IsBoolean, object: v.IsObject, array: v.IsArray };

/** Some schemas have a default that breaks their own type. */
const defaultOf = (schema) =>
  'default' in schema && ajv.validate(schema, schema.default) ? schema.default : undefined;
const leafOf = (schema) => (schema.items ? leafOf(schema.items) : schema);
const isOptional = (parent, name) => !parent.required?.includes(name);

function typeOf(schema) {
  if (schema.items) return [typeOf(schema.items)];
  return schema.properties ? dtoOf(schema) : SCALARS[schema.type];
}

function dtoOf(parent) {
  class Dto {}
  for (const [name, schema] of Object.entries<any>(parent.properties)) {
    const item = schema.items ?? schema;
    const each = { each: item !== schema };
    const type = item.properties || item.items ? typeOf(item) : undefined;
    const decorators = [
      Field({ description: schema.description, format: schema.format, default: defaultOf(schema) }),
      isOptional(parent, name) && v.IsOptional(),
      schema.items && v.IsArray(),
      item.type === 'number' ? v.IsNumber({}, each) : (VALIDATORS[item.type] ?? v.Allow)(each),
      item.enum && v.IsIn(item.enum, each),
      'maximum' in item && v.Max(item.maximum, each),
      item.properties && v.ValidateNested(each),
      item.properties && Type(() => type),
    ];
    // class-validator has no way to describe a list of lists.
    if (item.items)
      decorators[0] = Field({ description: schema.description, default: defaultOf(schema), type: () => [type] });
    for (const decorate of decorators) if (decorate) decorate(Dto.prototype, name);
  }
  return Dto;
}

function withDefaults(schema, value) {
  if (schema.items) return value.map((item) => withDefaults(schema.items, item));
  if (!schema.properties) return value;
  const entries = Object.entries<any>(schema.properties).map(([name, member]) => {
    const given = name in value ? value[name] : defaultOf(member);
    return [name, given === undefined ? given : withDefaults(member, given)];
  });
  return { ...value, ...Object.fromEntries(entries) };
}

const asOneObject = (source) => ({ decorators: [Args(source)], collect: ([args]) => args });

function asParameters(parent) {
  const names = Object.keys(parent.properties);
  const decorators = Object.entries<any>(parent.properties).map(([name, schema]) => {
    const type = typeOf(schema);
    const { enum: options, maximum, format } = leafOf(schema);
    const rules = { enum: options, maximum, format, default: defaultOf(schema), optional: isOptional(parent, name) };
    return Arg(name, { description: schema.description, type: () => type, ...rules });
  });
  return { decorators, collect: (values) => Object.fromEntries(names.map((name, index) => [name, values[index]])) };
}

describeWithData('the Berkeley Function Calling Leaderboard', () => {
  let provider;
  beforeAll(async () => (provider = await startProvider()));
  afterAll(() => provider.close());

  test.each<any>([
    ['JSON Schema', asOneObject, (_, args) => args, []],
    ['@Arg parameters', asParameters, withDefaults, [...HAS_UNTYPED_PARAMETER, ...HAS_RESERVED_NAME]],
    ['DTOs', (schema) => asOneObject(dtoOf(schema)), withDefaults, []],
  ])(
    'as %s, the methods receive exactly the expected arguments',
    async (_, signatureOf, expectedOf, inexpressible) => {
      const model = initChatModel('compatible:x', { baseURL: provider.baseURL });
      const all = readJsonLines('bfcl/cases.jsonl');
      const undeclarable = [];
      for (const { id, question, tools, calls } of all) {
        const received = [];
        const toolkits = tools.map(({ name, description, parameters }) => {
          const { decorators, collect } = signatureOf(parameters);
          class Generated {
            run(...values) {
              received.push({ name, args: collect(values) });
            }
          }
          decorators.forEach((decorate, index) => decorate(Generated.prototype, 'run', index));
          Tool({ name: name.replaceAll('.', '_'), description })(Generated.prototype, 'run', {});
          return new Generated();
        });
        if (inexpressible.includes(id)) {
          expect(() => createAgent({ model, toolkits })).toThrow(/not one that JSON can carry|is reserved/);
          undeclarable.push(id);
          continue;
        }
        const sent = calls.map(({ name, args }, index) => chatCall(`c${index}`, name.replaceAll('.', '_'), args));
        provider.answer(chatReply(sent), chatReply('Done.'));
        const { messages } = await createAgent({ model, toolkits }).invoke(question);
        provider.requests.length = 0;

        const errors = messages.filter((message) => message.role === 'tool' && message.status === 'error');
        const expected = calls.map(({ name, args }) => ({
          name,
          args: expectedOf(tools.find((tool) => tool.name === name).parameters, args),
        }));
        expect({ id, errors, received }).toEqual({ id, errors: [], received: expected });
      }
      expect(all).toHaveLength(1124);
      expect(new Set(undeclarable)).toEqual(new Set(inexpressible));
    },
    300_000,
  );
});
