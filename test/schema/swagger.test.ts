import { ApiExtraModels, ApiProperty, ApiPropertyOptional, getSchemaPath, PartialType } from '@nestjs/swagger';
import { Exclude, Type } from 'class-transformer';
import * as v from 'class-validator';
import { Field } from 'toolwright';
import { accepted, dtoWith, feedback, ofSource } from './checks';

const shown = (dto): any => ofSource(dto).jsonSchema.properties;
const reflected = (type) => Reflect.metadata('design:type', type);

enum Size {
  Small = 's',
  Large = 'l',
}

class Tag {
  @v.IsString() name: string;
}
const tag = ofSource(Tag).jsonSchema;

describe("Swagger's metadata", () => {
  test.each<any>([
    [{ type: String, description: 'Whose' }, Object, { type: 'string', description: 'Whose' }],
    [{ type: 'integer' }, Number, { type: 'integer' }],
    [{ type: Date }, Object, { type: 'string', format: 'date-time' }],
    [{ type: 'string', format: 'date-time' }, Date, { type: 'string', format: 'date-time' }],
    [{ type: 'object' }, Tag, tag],
    [{ enum: Size }, Object, { type: 'string', enum: ['s', 'l'] }],
    [{ enum: Size, isArray: true }, Array, { type: 'array', items: { type: 'string', enum: ['s', 'l'] } }],
    [{ type: [Number] }, Object, { type: 'array', items: { type: 'number' } }],
    [{ type: String }, Array, { type: 'array', items: { type: 'string' } }],
    [{ type: 'array', items: { type: 'boolean' } }, Array, { type: 'array', items: { type: 'boolean' } }],
    [{ type: () => Tag }, Object, tag],
    [{ type: () => [Tag] }, Array, { type: 'array', items: tag }],
    [{ type: 'object', additionalProperties: true }, Object, { type: 'object' }],
    [{ oneOf: [{ type: 'string' }, { type: 'number' }] }, Object, { anyOf: [{ type: 'string' }, { type: 'number' }] }],
    [{ type: String, nullable: true }, Object, { type: ['string', 'null'] }],
  ])('%j gives the type where the validators do not', (options, type, expected) => {
    expect(shown(dtoWith(ApiProperty(options), v.IsOptional(), reflected(type))).x).toEqual(expected);
  });

  test('yields to @Field and to validators, whose values it may only suggest', async () => {
    const api = ApiProperty({ type: String });
    expect(shown(dtoWith(api, v.IsInt())).x).toEqual({ type: 'integer' });
    expect(shown(dtoWith(api, Field({ type: () => Boolean }))).x).toEqual({ type: 'boolean' });
    const Dto = dtoWith(ApiProperty({ enum: Size }), v.IsString());
    expect(shown(Dto).x.enum).toEqual(['s', 'l']);
    expect(await accepted(ofSource(Dto), { x: 'xl' })).toEqual({ x: 'xl' });
  });

  test('picks among the classes of a oneOf', async () => {
    class Ref {
      @v.IsInt() id: number;
    }
    @ApiExtraModels(Tag, Ref)
    class Dto {
      @ApiProperty({ oneOf: [{ $ref: getSchemaPath(Tag) }, { $ref: getSchemaPath(Ref) }] }) @v.IsDefined() x: Tag | Ref;
    }
    expect((await accepted(ofSource(Dto), { x: { id: '1' } })).x).toStrictEqual(Object.assign(new Ref(), { id: 1 }));
    expect(await feedback(ofSource(Dto), { x: 'a' })).toContain('an object with name, or an object with id');
  });

  test("is read from the plugin's factory too, through parents and PartialType", async () => {
    class Base {
      @v.IsOptional() note: string | null;
      @ApiProperty({ description: 'Labels' }) @v.IsArray() tags: Tag[];
      static _OPENAPI_METADATA_FACTORY() {
        return {
          note: { required: true, type: () => String, nullable: true },
          tags: { required: true, type: () => [Tag] },
        };
      }
    }
    class Child extends Base {}
    const expected = { note: { type: ['string', 'null'] }, tags: { type: 'array', items: tag, description: 'Labels' } };
    expect(shown(Child)).toEqual(expected);
    expect(shown(PartialType(Base))).toEqual(expected);
    expect(await accepted(ofSource(PartialType(Base)), { note: null })).toEqual({ note: null });
  });

  test('lets null through only where the validators would', async () => {
    const nullable = ApiPropertyOptional({ nullable: true });
    expect(await accepted(ofSource(dtoWith(nullable, v.IsOptional(), v.IsEmail())), { x: null })).toEqual({ x: null });
    expect(await accepted(ofSource(dtoWith(nullable, v.IsOptional())), { x: null })).toEqual({ x: null });
    expect(await feedback(ofSource(dtoWith(nullable, v.IsEmail())), { x: null })).toContain('received null');
  });

  test('makes no property fillable', async () => {
    class Dto extends Tag {
      @ApiProperty() role: string;
    }
    expect(await feedback(ofSource(Dto), { name: 'a', role: 'admin' })).toContain('role: there is no such argument');
    expect(ofSource(Dto).warnings).toEqual([expect.stringContaining('Dto.role: it has no validator')]);
  });
});

describe('a property of unknown type', () => {
  class Dto {
    @v.IsDefined() either: string | number;
    @v.IsOptional() data?: Record<string, unknown>;
    @v.IsOptional() @v.IsArray() list?: string[];
    @v.IsOptional() @v.ValidateNested() inner?: { a: 1 };
  }
  const schema = ofSource(Dto);

  test('takes any JSON value as it is, with a warning', async () => {
    const sent = { either: 7, data: { a: null }, list: ['a', 1], inner: { a: 1 } };
    expect(await accepted(schema, sent)).toEqual(sent);
    expect(schema.warnings).toHaveLength(4);
  });

  test('is still held to its validators, and is not wiped by null', async () => {
    expect(await feedback(schema, { either: null, inner: 'a' })).toMatch(/either: .*null\n- inner: must be an object/);
    expect(schema.check({ either: 1, data: null })).toMatchObject({ value: { either: 1 }, droppedNulls: ['data'] });
  });
});

test('a nested class without validators takes any keys but those that it bars', async () => {
  class Credentials {
    @ApiProperty() token: string;
    @Exclude() isTrusted: boolean;
    describe() {}
  }
  const schema = ofSource(
    dtoWith(
      v.IsDefined(),
      Type(() => Credentials),
    ),
  );
  expect(schema.jsonSchema.properties).toEqual({ x: { type: 'object', properties: { token: { type: 'string' } } } });
  const { x } = await accepted(schema, { x: { token: 5, region: 'eu' } });
  expect([x instanceof Credentials, x]).toEqual([true, { token: '5', region: 'eu' }]);
  for (const key of ['isTrusted', 'describe', '__proto__']) {
    expect(await feedback(schema, JSON.parse(`{"x":{"${key}":{}}}`))).toBe(`- x.${key}: there is no such property`);
  }
});

test('a @Type that looks at the value picks the class, whose rules then hold', async () => {
  class Card {
    @v.IsInt() @v.Min(1) number: number;
  }
  class Payment {
    @v.IsString() kind: string;
    @v.ValidateNested() @Type(({ object }) => (object.kind === 'card' ? Card : Tag)) details: object;
  }
  const schema = ofSource(Payment);
  const { details } = await accepted(schema, { kind: 'card', details: { number: '4' } });
  expect(details).toStrictEqual(Object.assign(new Card(), { number: 4 }));
  expect(await feedback(schema, { kind: 'tag', details: { name: 'a', number: 4 } })).toContain('details.number: there');
});

test('a constructor may copy from its argument, and @Equals(undefined) bars a property', async () => {
  class Dto {
    @v.IsString() name: string;
    @v.Equals(undefined) id: never;
    role = 'user';
    constructor(source: Dto) {
      this.name = source.name;
    }
  }
  expect(Object.keys(shown(Dto))).toEqual(['name']);
  expect(await accepted(ofSource(Dto), { name: 'a' })).toEqual({ name: 'a', role: 'user' });
});

test('an initialiser that breaks its rules is a placeholder, not a default', () => {
  class Dto {
    @v.IsNotEmpty() name: string = '';
    @v.IsNumber() @v.IsOptional() limit: number = Infinity;
  }
  expect(ofSource(Dto).jsonSchema.required).toEqual(['name']);
  expect(shown(Dto)).toEqual({ name: { type: 'string', minLength: 1 }, limit: { type: 'number' } });
});

describe('@ValidateIf', () => {
  test('keeps a rule out of the keywords, unless it only asks whether the value is there', () => {
    const sometimes = v.ValidateIf((dto) => dto.kind === 'a');
    expect(shown(dtoWith(sometimes, v.IsString(), v.IsIn(['p', 'q']))).x).toEqual({
      type: 'string',
      description: 'In some cases: must be one of the following values: p, q.',
    });
    const ifSent = v.ValidateIf((_, value) => value !== undefined);
    expect(shown(dtoWith(ifSent, v.MinLength(2))).x).toEqual({ type: 'string', minLength: 2 });
  });

  test("on the value's type makes a union", async () => {
    const unlessText = v.ValidateIf((_, value) => typeof value !== 'string');
    const schema = ofSource(
      dtoWith(
        unlessText,
        v.ValidateNested(),
        Type(() => Tag),
      ),
    );
    expect(await accepted(schema, { x: 'id-1' })).toEqual({ x: 'id-1' });
    expect((await accepted(schema, { x: { name: 'a' } })).x).toBeInstanceOf(Tag);
    expect(await feedback(schema, { x: {} })).toContain('x.name: is required');
  });
});

test('a date-time without a zone is taken where it stays text', async () => {
  for (const x of ['2025-01-31T09:30:00', '2025-01-31T09:30', '2025-01-31T09:30:00.250']) {
    expect(await accepted(ofSource(dtoWith(v.IsDateString())), { x })).toEqual({ x });
    expect(await feedback(ofSource(dtoWith(v.IsDate())), { x })).toContain('the time zone is missing');
  }
  expect(await feedback(ofSource(dtoWith(v.IsISO8601())), { x: '2025-02-30T09:30:00' })).toContain('no such day');
});
