import { z } from 'zod';
import { accepted, feedback, mistakesOf, ofSource, ofValue } from './checks';

describe('a hand-written JSON Schema', () => {
  test('is shown as it is, and keeps its own meaning', async () => {
    const written = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      type: 'object',
      'x-vendor': true,
      properties: {
        size: { $ref: '#/definitions/a%20size', default: 'wrong' },
        tag: { type: 'string', format: 'unheard-of', nullable: true },
      },
      definitions: { 'a size': { type: 'integer' } },
    };
    const schema = ofSource(written);
    expect(schema.jsonSchema).toEqual(written);
    expect(await accepted(schema, { other: 1, tag: null })).toEqual({ other: 1, tag: null });
    expect(schema.check({ size: '2' })).toMatchObject({ value: { size: 2 } });
  });

  test('may share its $id with another', async () => {
    const named = (type) =>
      ofValue(
        { $ref: 'https://example.com/tool#/$defs/x' },
        { $id: 'https://example.com/tool', $defs: { x: { type } } },
      );
    expect(await accepted(named('string'), { x: 'a' })).toEqual({ x: 'a' });
    expect(await feedback(named('boolean'), { x: 'a' })).toBe('- x: must be boolean');
  });

  test.each<any>([
    [{ items: [{ type: 'integer' }], additionalItems: false, contains: { const: 1 } }, [1], [2], 'x: must contain'],
    [{ dependentRequired: { a: ['b'] } }, { a: 1, b: 1 }, { a: 1 }, 'must have property b'],
    [{ dependencies: { a: ['b'] } }, { b: 1 }, { a: 1 }, 'must have property b'],
    [
      { allOf: [{ properties: { a: true } }], unevaluatedProperties: false },
      { a: 1 },
      { b: 1 },
      'x.b: there is no such',
    ],
    [
      { patternProperties: { '^n\\-': { type: 'number' } }, additionalProperties: false },
      { 'n-a': 1 },
      { b: 1 },
      'names matching',
    ],
    [{ propertyNames: { maxLength: 1 } }, { a: 1 }, { ab: 1 }, 'x.ab: expected as a key at most 1 character'],
    [{ not: { enum: ['root'] } }, 'user', 'root', 'x: must not be "root"'],
    [{ type: 'string', format: 'url' }, 'https://example.com/a', 'example', 'in url format'],
  ])('enforces %j', async (written, good, bad, message) => {
    expect(await accepted(ofValue(written), { x: good })).toEqual({ x: good });
    expect(await feedback(ofValue(written), { x: bad })).toContain(message);
  });

  test('is repaired beside a rare keyword', async () => {
    const schema = ofValue({
      type: 'array',
      items: { type: 'number', multipleOf: 0.01 },
      contains: { const: 1 },
      uniqueItems: true,
    });
    expect(await accepted(schema, { x: ['1', 19.99] })).toEqual({ x: [1, 19.99] });
  });

  test.each<any>([
    [{ type: 'string' }, 'must describe an object'],
    [{ anyOf: [{ type: 'object' }, { type: 'array' }] }, 'must describe an object'],
    [{ properties: { a: { type: 'dict' } } }, '#/properties/a/type must be among string'],
    [{ properties: { a: { required: true } } }, '#/properties/a/required must be a list of property names'],
    [{ properties: { a: 'string' } }, '#/properties must be an object of schemas'],
    [{ properties: { a: { pattern: '[' } } }, 'must be a valid regular expression'],
    [{ properties: { a: { $ref: '#/$defs/gone' } } }, '"#/$defs/gone" does not'],
    [{ properties: { a: { $ref: 'https://example.com/a.json' } } }, 'must point within the schema'],
    [
      { properties: { a: { $ref: '#/parts/a' } }, parts: { a: { minimum: '1' } } },
      '#/parts/a/minimum must be a number',
    ],
    [{ allOf: [{ $ref: '#' }] }, 'must not lead straight back to itself'],
    [{ properties: { a: z.string() } }, 'Write the JSON Schema as plain JSON'],
    [undefined, 'cannot tell the schema'],
    [Object, 'cannot tell the schema'],
    [z.string(), 'must describe an object'],
    [z.object({ at: z.date() }), 'z.coerce.date()'],
    [{ '~standard': { vendor: 'other', validate: () => ({}) } }, 'does not implement Standard JSON Schema'],
  ])('definition mistake %#', (source, mistake) => {
    expect(mistakesOf((report) => ofSource(source, [], report))).toEqual([expect.stringContaining(mistake)]);
  });
});

describe('a zod schema', () => {
  test('is shown by its input side, closed and compact', () => {
    const schema = z.object({
      n: z.int().describe('N'),
      s: z.string().default('a'),
      rest: z.looseObject({}).optional(),
    });
    expect(ofSource(schema).jsonSchema).toEqual({
      type: 'object',
      properties: {
        n: { type: 'integer', description: 'N' },
        s: { type: 'string', default: 'a' },
        rest: { type: 'object', properties: {}, additionalProperties: {} },
      },
      required: ['n'],
      additionalProperties: false,
    });
  });

  test('applies its defaults and transforms after repair', async () => {
    const schema = ofSource(
      z.object({
        n: z.number().transform((n) => n * 2),
        code: z
          .string()
          .trim()
          .max(2)
          .regex(/^[a-z]+$/i),
        deep: z.object({ tags: z.array(z.string()) }).default({ tags: [] }),
      }),
    );
    (await accepted(schema, { n: 1, code: 'a' })).deep.tags.push('leak');
    expect(await accepted(schema, { n: '2', code: ' AB ', deep: null })).toEqual({
      n: 4,
      code: 'AB',
      deep: { tags: [] },
    });
  });

  test('gives all problems at once, async refinements too', async () => {
    const schema = ofSource(
      z.object({ name: z.string().refine(async (name) => name !== 'root', 'is taken'), age: z.number() }),
    );
    expect((await feedback(schema, { name: 'root', age: 'x', agee: 1 })).split('\n')).toEqual([
      '- age: expected a number; received "x"',
      '- agee: there is no such argument; expected only name, age',
      '- name: is taken',
    ]);
  });

  test('does not coerce with loss', async () => {
    const schema = ofSource(z.object({ n: z.coerce.number(), b: z.coerce.boolean(), at: z.coerce.date() }));
    const good = { n: '1', b: 'false', at: '2024-02-29T00:00:00Z' };
    expect(await accepted(schema, good)).toEqual({ n: 1, b: false, at: new Date('2024-02-29') });
    expect(await feedback(schema, { ...good, n: '' })).toContain('n: expected a number');
    expect(await feedback(schema, { ...good, at: '2024-02-30T00:00:00Z' })).toContain('no such day');
  });

  test('may be recursive, a union or an intersection', async () => {
    const Tree = z.object({
      n: z.int(),
      get children() {
        return z.array(Tree).optional();
      },
    });
    expect(await accepted(ofSource(Tree), { n: 1, children: [{ n: '2' }] })).toEqual({ n: 1, children: [{ n: 2 }] });
    const [a, b] = [z.object({ kind: z.literal('a'), a: z.int() }), z.object({ kind: z.literal('b') })];
    expect(await accepted(ofSource(z.discriminatedUnion('kind', [a, b])), { kind: 'A', a: '1' })).toEqual({
      kind: 'a',
      a: 1,
    });
    expect(await accepted(ofSource(a.and(z.object({ c: z.int() }))), { kind: 'a', a: 1, c: '2' })).toEqual({
      kind: 'a',
      a: 1,
      c: 2,
    });
  });

  test('with overlapping branches is left to zod to choose from', async () => {
    const schema = ofSource(z.object({ x: z.xor([z.string().max(1), z.string().min(3)]) }));
    expect(await accepted(schema, { x: 'abc' })).toEqual({ x: 'abc' });
    expect(await feedback(schema, { x: 'ab' })).toContain('- x:');
  });
});

describe("zod's refinement that returns a promise", () => {
  const known = (exists) => ofSource(z.object({ id: z.string().refine(exists, 'No such order') }));

  test('runs once for a valid value, and its failure is the failure of the check', async () => {
    const exists = jest.fn().mockResolvedValueOnce(true).mockRejectedValue(new Error('The database is down.'));
    expect(await accepted(known(exists), { id: 'a' })).toEqual({ id: 'a' });
    await expect(known(exists).check({ id: 'a' })).rejects.toThrow('The database is down.');
    expect(exists).toHaveBeenCalledTimes(2);
  });

  test('gives its message', async () => {
    expect(
      await feedback(
        known(async () => false),
        { id: 'a' },
      ),
    ).toMatch('No such order');
  });
});
