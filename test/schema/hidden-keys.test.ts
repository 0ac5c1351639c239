import 'reflect-metadata';
import { Transform } from 'class-transformer';
import { IsString, MinLength, ValidateBy } from 'class-validator';
import { z } from 'zod';
import { Field } from '../../src/decorators/field';
import { UsageError } from '../../src/errors';
import { accepted, feedback, mistakesOf, ofSource } from './checks';

const hidden = { tenantId: 'acme-42' };

class Query {
  @MinLength(3) tenantId: string;
  @IsString() text: string;
}

const json = {
  type: 'object',
  properties: { tenantId: { $ref: '#/$defs/tenantId' }, text: { type: 'string' } },
  required: ['tenantId', 'text'],
  $defs: { tenantId: { type: 'string', minLength: 3 } },
};
const { $defs, ...inner } = json;

describe.each<any>([
  ['a DTO', Query],
  ['JSON Schema', json],
  ['JSON Schema behind a reference', { $ref: '#/$defs/query', $defs: { ...$defs, query: inner } }],
  ['zod', z.object({ tenantId: z.string().min(3), text: z.string() })],
])('a hidden key in %s', (_, source) => {
  const schema = ofSource(source, ['tenantId']);

  test('is not shown, and is filled by the application', async () => {
    expect(JSON.stringify(schema.jsonSchema)).not.toContain('tenantId');
    expect(await schema.check({ text: 5 }, { hidden })).toEqual({
      withDefaults: expect.any(Function),
      defaultsBeyond: expect.any(Function),
      ok: true,
      value: { ...hidden, text: '5' },
      repaired: { text: '5' },
    });
  });

  test.each(['other', 'acme-42', null])('cannot be sent by the model as %p', async (tenantId) => {
    expect(await feedback(schema, { text: 'a', tenantId }, { hidden })).toBe(
      '- tenantId: there is no such argument; expected only text',
    );
  });

  test.each([undefined, 'zq', 12345])('is a usage error when it is %p, without the value', async (tenantId) => {
    const error = await accepted(schema, { text: 'a' }, { hidden: { tenantId } }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain('"tenantId"');
    expect(error.message).not.toContain(String(tenantId));
  });

  test('must be in the schema', () => {
    expect(mistakesOf((report) => ofSource(source, ['tenant'], report))).toEqual([
      expect.stringContaining('"tenant", which the schema lacks'),
    ]);
  });
});

test('an optional hidden key may be missing', async () => {
  const schema = ofSource(z.object({ locale: z.string().default('en') }), ['locale']);
  expect(await accepted(schema, {}, { hidden: { locale: undefined } })).toEqual({ locale: 'en' });
});

test("a validator's message is withheld if it quotes a hidden value, even a transformed one", async () => {
  const refuse = (message) => ValidateBy({ name: 'owned', validator: { validate: () => false } }, { message });
  class Dto {
    @IsString() @Transform(({ value }) => value.replace('-', '_')) tenantId: string;
    @IsString() @refuse(({ object }) => `not in ${object.tenantId}`) order: string;
    @IsString() @refuse('is closed') shop: string;
  }
  expect(await feedback(ofSource(Dto, ['tenantId']), { order: 'a', shop: 'b' }, { hidden })).toBe(
    '- order: is not valid here\n- shop: is closed',
  );

  const refined = z.object({ tenantId: z.string() }).superRefine(({ tenantId }, context) => {
    context.addIssue({ code: 'custom', message: `no access for ${tenantId.toUpperCase()}`, path: [tenantId] });
  });
  expect(await feedback(ofSource(refined, ['tenantId']), {}, { hidden })).toBe('- is not valid here');
});

test('a hidden key of a recursive or conditional schema is a definition mistake', () => {
  class Tree {
    @IsString() tenantId: string;
    @Field({ type: () => [Tree] }) children: Tree[];
  }
  const conditional = { ...json, if: { properties: { tenantId: { const: 'a' } } }, then: { required: ['b'] } };
  for (const source of [Tree, conditional]) {
    expect(mistakesOf((report) => ofSource(source, ['tenantId'], report))).toEqual([
      expect.stringContaining('cannot be hidden'),
    ]);
  }
});
