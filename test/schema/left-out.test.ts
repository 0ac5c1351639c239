import { randomUUID } from 'node:crypto';
import { Expose, Transform, Type } from 'class-transformer';
import * as v from 'class-validator';
import { Field, Int } from 'toolwright';
import { z } from 'zod';
import { accepted, dtoWith, feedback, ofArgs, ofSource } from './checks';

const optional = (x) => ({ type: 'object', properties: { x } });

describe('a blank', () => {
  test.each<any>([
    ['a number', optional({ type: 'integer' })],
    ['a pattern', optional({ type: 'string', pattern: '^a' })],
    ['a choice', z.object({ x: z.enum(['a']).optional() })],
    ['a zod check', z.object({ x: z.email().nullish() })],
    ['a date', dtoWith(v.IsOptional(), v.IsDate())],
    ['a validator that no keyword shows', dtoWith(v.IsOptional(), v.IsIBAN())],
  ])('counts as left out for %s', async (_, source) => {
    expect(await ofSource(source).check({ x: '' })).toMatchObject({ ok: true, repaired: {} });
    expect((await accepted(ofSource(source), { x: ' ' })).x).toBeUndefined();
  });

  test('stays where it is a value, or where a transform makes one of it', async () => {
    const unlessBlank = v.ValidateIf((_, value) => value !== '');
    const toNull = Transform(({ value }) => value || null);
    expect(await accepted(ofSource(optional({ type: 'string' })), { x: '' })).toEqual({ x: '' });
    expect(await accepted(ofSource(dtoWith(unlessBlank, v.IsUrl())), { x: '' })).toEqual({ x: '' });
    expect(await accepted(ofSource(dtoWith(toNull, v.IsOptional(), v.IsUrl())), { x: '' })).toEqual({ x: null });
  });

  test('is refused for what is required, in a list and in a record', async () => {
    const text = z.string().min(1);
    const schema = ofSource(z.object({ a: text, b: z.array(text), c: z.record(z.string(), text), d: text.optional() }));
    const lines = await feedback(schema, { a: '', b: [''], c: { k: '' }, d: '' });
    expect(lines.match(/^- [^:]+/gm)).toEqual(['- a', '- b[0]', '- c.k']);
  });
});

test('each null that counted as left out is named, in JSON text too', async () => {
  const line = z.object({ note: z.string().optional(), kept: z.string().nullish(), mail: z.email().optional() });
  const schema = ofSource(z.object({ top: z.number().optional(), lines: z.array(line) }));
  const checked: any = await schema.check({ top: null, lines: '[{"kept":null,"mail":""},{"note":null}]' });
  expect(checked.droppedNulls).toEqual(['top', 'lines[1].note']);
  expect(await schema.check({ top: '1', lines: [] })).not.toHaveProperty('droppedNulls');
});

describe('the arguments with their defaults', () => {
  /** Also shows that checking them again changes nothing. */
  async function withDefaults(schema, input, options?) {
    const first = await schema.check(input, options);
    const filled = first.withDefaults();
    expect(await accepted(schema, JSON.parse(JSON.stringify(filled)), options)).toEqual(first.value);
    return filled;
  }

  test('hold those of @Arg', async () => {
    const schema = ofArgs({
      seats: { type: () => Int, default: 1 },
      day: { type: () => Date, format: 'date', default: new Date(0) },
      note: { type: () => String, optional: true },
    });
    expect(await withDefaults(schema, { note: null })).toEqual({ seats: 1, day: '1970-01-01' });
  });

  test("hold a DTO's at any depth, pin those that differ each time, and leave out hidden keys", async () => {
    class Line {
      @Expose({ name: 'how_many' }) @v.IsInt() quantity: number = 1;
    }
    class Order {
      @v.IsUUID() id: string = randomUUID();
      @v.IsDate() at: Date = new Date();
      @v.IsString() tenant: string;
      @Transform(({ value }) => Number(value)) @v.IsInt() limit: number = 10;
      @Transform(({ value }) => value * 100) @v.IsInt() cents: number = 500;
      @Transform(({ value }) => value * 100) @Field({ default: 2 }) @v.IsInt() fee: number;
      @v.ValidateNested({ each: true }) @Type(() => Line) lines: Line[];
      isAdmin = false;
    }
    expect(await withDefaults(ofSource(Order, ['tenant']), { lines: [{}] }, { hidden: { tenant: 't' } })).toEqual({
      id: expect.any(String),
      at: expect.any(String),
      limit: 10,
      lines: [{ how_many: 1 }],
    });
  });

  test("hold zod's, but none that its own checks would refuse", async () => {
    const fields = { size: z.number().default(5), page: z.number().min(1).default(0) };
    const odd = z
      .number()
      .refine((number) => number % 2 === 1)
      .default(2);
    const schema = ofSource(z.object({ ...fields, odd, id: z.string().default(() => randomUUID()) }));
    expect(await withDefaults(schema, {})).toEqual({ size: 5, id: expect.any(String) });
    expect(await withDefaults(ofSource(z.object(fields).refine(async () => true)), {})).toEqual({ size: 5 });
  });

  test("hold none of a JSON Schema's, which are only hints", async () => {
    expect(await withDefaults(ofSource(optional({ type: 'integer', default: 3 })), {})).toEqual({});
  });
});
