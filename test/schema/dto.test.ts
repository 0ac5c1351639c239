import 'reflect-metadata';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import * as v from 'class-validator';
import { Field } from '../../src/decorators/field';
import { schemaOfSource } from '../../src/schema';
import { accepted, dtoWith, feedback, mistakesOf, ofArgs, ofSource } from './checks';

enum Level {
  Low,
  High,
}

class Line {
  @v.IsString() @v.Length(1, 9) sku: string;
  @v.Min(1) @v.IsInt() quantity: number = 1;
}

class Order {
  @Field({ description: 'Where the receipt goes' }) @v.IsEmail() email: string;
  @v.ValidateNested({ each: true }) @Type(() => Line) @v.ArrayNotEmpty() lines: Line[];
  @v.IsOptional() @v.IsEnum(Level) level?: Level;
  @v.IsOptional() @Type(() => Boolean) @v.IsBoolean() gift?: boolean = true;
  @v.IsOptional() @Type(() => Date) @v.IsDate() due?: Date;
  @v.IsOptional() @v.IsString({ each: true }) @v.MaxLength(3, { each: true }) tags?: string[];
  @v.IsOptional() @v.IsObject() extra?: Record<string, unknown>;
  isAdmin = false;
}

const order = { email: 'a@b.example', lines: [{ sku: 'a' }] };
const propertiesOf = (dto): any => ofSource(dto).jsonSchema.properties;

describe('the schema', () => {
  test('follows the decorators, with nested classes in place', () => {
    const line = {
      type: 'object',
      properties: {
        sku: { type: 'string', minLength: 1, maxLength: 9 },
        quantity: { type: 'integer', minimum: 1, default: 1 },
      },
      required: ['sku'],
      additionalProperties: false,
    };
    expect(ofSource(Order).jsonSchema).toEqual({
      type: 'object',
      properties: {
        email: { type: 'string', format: 'email', description: 'Where the receipt goes' },
        lines: { type: 'array', items: line, minItems: 1 },
        level: { type: 'integer', enum: [0, 1] },
        gift: { type: 'boolean', default: true },
        due: { type: 'string', format: 'date-time' },
        tags: { type: 'array', items: { type: 'string', maxLength: 3 } },
        extra: { type: 'object' },
      },
      required: ['email', 'lines'],
      additionalProperties: false,
    });
  });

  test('is the same from a class, a thunk and a reflected type', () => {
    function thunk() {
      return Order;
    }
    expect(ofSource(thunk).jsonSchema).toEqual(ofSource(Order).jsonSchema);
    expect(ofSource(() => Order).jsonSchema).toEqual(ofSource(Order).jsonSchema);
    expect(schemaOfSource(undefined, { where: '', reflected: Order }, () => {}).jsonSchema).toEqual(
      ofSource(Order).jsonSchema,
    );
  });

  test.each<any>([
    [[v.IsNumber({ maxDecimalPlaces: 2 }), v.IsPositive()], { type: 'number', multipleOf: 0.01, exclusiveMinimum: 0 }],
    [[v.Min(1), v.Min(3), v.Max(9), Field({ maximum: 20 })], { type: 'number', minimum: 3, maximum: 9 }],
    [[v.IsIn(['a', null])], { type: ['string', 'null'], enum: ['a', null] }],
    [
      [v.IsEnum(Level, { each: true }), v.ArrayUnique()],
      { type: 'array', items: { type: 'integer', enum: [0, 1] }, uniqueItems: true },
    ],
    [[v.Allow()], {}],
    [[v.IsEmail({}, { each: true })], { type: 'array', items: { type: 'string', format: 'email' } }],
    [[v.IsUUID()], { type: 'string', format: 'uuid' }],
    [[v.IsNotEmpty(), v.Matches(/^a/)], { type: 'string', minLength: 1, pattern: '^a' }],
    [[v.Matches(/^a/i)], { type: 'string', description: 'Must match /^a/i regular expression.' }],
    [[v.IsIBAN(), Field({ description: 'Payee.' })], { type: 'string', description: 'Payee. Must be an IBAN.' }],
    [[v.IsDateString(), Field({ format: 'date' })], { type: 'string', format: 'date' }],
    [[v.IsInt(), Field({ type: () => Number, nullable: true })], { type: ['integer', 'null'] }],
    [[v.IsString(), v.ValidateIf((_, value) => value !== null)], { type: ['string', 'null'] }],
    [[v.IsArray(), Type(() => Number)], { type: 'array', items: { type: 'number' } }],
  ])('needs no reflection (%#)', (decorators, expected) => {
    expect(propertiesOf(dtoWith(...decorators)).x).toEqual(expected);
  });

  // class-validator 0.13, on which this suite also runs, has no such validator.
  if ('IsStrongPassword' in v) {
    test('names a validator whose message states no rule', () => {
      expect(propertiesOf(dtoWith(v.IsStrongPassword())).x.description).toBe('Must pass the check isStrongPassword.');
    });
  }

  test("shows a subclass's own validators in place of its parent's, as class-validator enforces them", async () => {
    class Parent {
      @v.MaxLength(2) code: string;
      @v.IsInt() size: number;
    }
    class Child extends Parent {
      @v.MinLength(3) override code: string = undefined;
    }
    expect(propertiesOf(Child)).toEqual({ code: { type: 'string', minLength: 3 }, size: { type: 'integer' } });
    expect(await v.validate(await accepted(ofSource(Child), { code: 'abcd', size: 1 }))).toEqual([]);
  });

  test('uses references for recursion only, and keeps classes of one name apart', async () => {
    const treeOf = (decorator) => {
      class Tree {
        @decorator label: unknown;
        @Field({ type: () => [Tree], optional: true }) children?: Tree[];
      }
      return Tree;
    };
    const [Words, Numbers] = [treeOf(v.IsString()), treeOf(v.IsInt())];
    expect(propertiesOf(Words).children.items).toEqual({ $ref: '#' });
    const schema = ofArgs({ a: { type: () => Words }, b: { type: () => Numbers, nullable: true } });
    expect(Object.keys(schema.jsonSchema.$defs)).toHaveLength(2);
    const tree = { label: 1, children: [{ label: '2' }] };
    const { a, b } = await accepted(schema, { a: tree, b: tree });
    expect([a.children[0].label, b.children[0].label]).toEqual(['2', 2]);
    expect(b.children[0]).toBeInstanceOf(Numbers);
    expect((await accepted(schema, { a: tree, b: null })).b).toBeNull();
  });

  test('lists every mistake, with its class and property', () => {
    class Bare {
      name: string;
    }
    class Broken {
      @Field() tags: string[];
      @Field({ maxLength: 3 }) @v.IsInt() size: number;
      @Field({ default: 0 }) @v.Min(1) count: number;
    }
    expect(mistakesOf((report) => ofSource(Broken, [], report))).toEqual([
      'T.m, Broken.tags: cannot tell the item type of an array. Add type: () => [String] to its @Field.',
      expect.stringMatching(/^T.m, Broken.size: maxLength applies only to strings/),
      expect.stringMatching(/^T.m, Broken.count: the default breaks its own rules/),
    ]);
    expect(mistakesOf((report) => ofSource(Bare, [], report))).toHaveLength(1);
  });
});

describe('the value', () => {
  const schema = ofSource(Order);

  test('is a real instance, with defaults, dates and repairs', async () => {
    const value = await accepted(schema, { ...order, gift: 'false', due: '2024-01-01T00:00:00Z', level: '1' });
    expect(value).toBeInstanceOf(Order);
    expect(value.lines[0]).toBeInstanceOf(Line);
    expect(value).toMatchObject({ gift: false, due: new Date('2024-01-01'), level: 1, lines: [{ quantity: 1 }] });
  });

  test('keeps its default when null is sent', async () => {
    expect((await accepted(schema, { ...order, gift: null })).gift).toBe(true);
  });

  test('keeps odd keys in a free-form property', async () => {
    const text = '{"constructor":"x","toString":1,"__proto__":{"valueOf":2}}';
    expect(JSON.stringify((await accepted(schema, { ...order, extra: JSON.parse(text) })).extra)).toBe(text);
  });

  test.each<any>([
    [{ lines: undefined }, 'lines: is required'],
    [{ lines: [[]] }, 'lines[0]: expected an object'],
    [{ lines: [null] }, 'lines[0]: expected an object'],
    [{ lines: [{ sku: 'a', quantity: 'two' }] }, 'lines[0].quantity: expected an integer'],
    [{ tags: 'a' }, 'tags: expected an array'],
    [{ due: '2024-02-30T00:00:00Z' }, 'no such day'],
    [{ isAdmin: true }, 'isAdmin: there is no such argument'],
  ])('is refused with %j', async (change, message) => {
    const text = await feedback(schema, { ...order, ...change });
    expect(text).toContain(message);
    expect(text.split('\n')).toHaveLength(1);
  });

  test('may be passed as an instance, and is a copy of it', async () => {
    const given = await accepted(schema, { ...order, due: new Date(0) });
    const value = await accepted(schema, given);
    expect(value).toEqual(given);
    expect(value.lines[0]).not.toBe(given.lines[0]);
  });

  test('does not share an initialiser, and shows none that changes', async () => {
    const shared = ['a'];
    class Dto {
      @v.IsString({ each: true }) tags: string[] = shared;
      @v.IsNumber() seed: number = Math.random();
      @v.IsDate() at: Date = new Date();
    }
    (await accepted(ofSource(Dto), {})).tags.push('b');
    expect(shared).toEqual(['a']);
    expect(Object.values<any>(propertiesOf(Dto)).map((property) => property.default)).toEqual([
      ['a'],
      undefined,
      undefined,
    ]);
  });

  test('is a Set or a Map where the property is one', async () => {
    class Dto {
      @v.IsInt({ each: true }) ids: Set<number>;
      @v.ValidateNested({ each: true }) @Type(() => Line) lines: Map<string, Line>;
    }
    const value = await accepted(ofSource(Dto), { ids: [1, '2'], lines: { a: { sku: 'a' } } });
    expect(value.ids).toEqual(new Set([1, 2]));
    expect(value.lines.get('a')).toBeInstanceOf(Line);
  });
});

describe('class-transformer', () => {
  class Cat {
    @v.IsInt() lives: number;
  }
  class Dog {
    @v.IsString() kind: string;
  }
  const subTypes = [
    { name: 'cat', value: Cat },
    { name: 'dog', value: Dog },
  ];
  const Home = dtoWith(
    v.ValidateNested({ each: true }),
    Type(() => Object, { discriminator: { property: 'kind', subTypes } }),
  );

  test('a discriminator picks the class', async () => {
    const home = await accepted(ofSource(Home), { x: [{ kind: 'Cat', lives: '9' }, { kind: 'dog' }] });
    expect(home.x).toStrictEqual([Object.assign(new Cat(), { lives: 9 }), Object.assign(new Dog(), { kind: 'dog' })]);
    expect(await accepted(ofSource(Home), home)).toStrictEqual(home);
    expect((await feedback(ofSource(Home), { x: [null, { kind: 'fish' }, { kind: 'cat' }] })).split('\n')).toEqual([
      expect.stringContaining('x[0]: expected an object'),
      '- x[1].kind: expected one of "cat", "dog"; received "fish"',
      '- x[2].lives: is required; expected an integer',
    ]);
  });

  test('@Expose renames a key, and @Exclude removes one', async () => {
    class Dto {
      @Expose({ name: 'user_name' }) @v.IsUppercase() userName: string;
      @Exclude() @v.IsString() role: string = 'user';
      @Exclude({ toPlainOnly: true }) @v.IsString() password: string;
      @Expose() @Transform(({ obj }) => obj.user_name.length) length: number;
      @Expose() id: number;
    }
    expect(Object.keys(propertiesOf(Dto))).toEqual(['user_name', 'password']);
    expect(await accepted(ofSource(Dto), { user_name: 'AB', password: 'p' })).toEqual({
      userName: 'AB',
      role: 'user',
      password: 'p',
      length: 2,
    });
    expect(await feedback(ofSource(Dto), { user_name: 'ab', password: 'p' })).toMatch(/^- user_name: .*uppercase$/);
  });

  test('@Transform runs before the validators', async () => {
    const schema = ofSource(
      dtoWith(
        Transform(({ value }) => value.trim()),
        v.IsEmail(),
      ),
    );
    expect(await accepted(schema, { x: ' a@b.example ' })).toEqual({ x: 'a@b.example' });
    expect(await feedback(schema, { x: ' a ' })).toBe('- x: x must be an email');
  });

  test('@Transform may change the type that @Field shows', async () => {
    const split = Transform(({ value }) => value.split(','));
    const schema = ofSource(
      dtoWith(Field({ type: () => String, maxLength: 5 }), split, v.ArrayMaxSize(2), v.MaxLength(1, { each: true })),
    );
    expect(schema.jsonSchema.properties).toEqual({ x: { type: 'string', maxLength: 5 } });
    expect(await accepted(schema, { x: 'a,b' })).toEqual({ x: ['a', 'b'] });
    expect(await feedback(schema, { x: 'a,b,c' })).toContain('more than 2 elements');
  });

  test('a @Transform that makes a date gets the text', async () => {
    const schema = ofSource(
      dtoWith(
        Transform(({ value }) => new Date(value.slice(0, 10))),
        v.IsDate(),
      ),
    );
    expect(await accepted(schema, { x: '2024-01-05T10:00:00Z' })).toEqual({ x: new Date('2024-01-05') });
  });

  test('a throwing @Transform is feedback without its text', async () => {
    const schema = ofSource(
      dtoWith(
        Transform(({ value }) => JSON.parse(value).secret.path),
        v.IsString(),
      ),
    );
    expect(await feedback(schema, { x: '{}' })).toBe('- x: could not be read; send another value');
  });
});

describe('class-validator', () => {
  const custom = (validate, options?) => v.ValidateBy({ name: 'custom', validator: { validate } }, options);

  test('custom and async validators run, also beside structural problems and in nested classes', async () => {
    const Inner = dtoWith(
      v.IsString({ each: true }),
      custom(async (name) => name !== 'taken', { each: true, message: '$property is taken' }),
    );
    const schema = ofArgs({ user: { type: () => Inner }, age: { reflected: Number } });
    expect(await accepted(schema, { user: { x: ['free'] }, age: 1 })).toEqual({ user: { x: ['free'] }, age: 1 });
    expect(await feedback(schema, { user: { x: ['free', 'taken'] }, age: 'old' })).toBe(
      '- age: expected a number; received "old"\n- user.x[1]: x is taken',
    );
  });

  test("a validator's own error is the developer's, unless the input was wrong anyway", async () => {
    const schema = ofSource(
      dtoWith(
        v.IsString(),
        custom(() => Promise.reject(new Error('database down'))),
      ),
    );
    await expect(schema.check({ x: 'a' })).rejects.toThrow('database down');
    expect(await feedback(schema, { x: 'a', y: 1 })).toBe('- y: there is no such argument; expected only x');
  });

  test('@ValidateIf decides whether a property is needed', async () => {
    class Dto {
      @v.IsBoolean() ship: boolean;
      @v.ValidateIf((dto) => dto.ship) @v.MinLength(3) address?: string;
    }
    expect(await accepted(ofSource(Dto), { ship: false })).toEqual({ ship: false });
    expect(await accepted(ofSource(Dto), { ship: false, address: '' })).toEqual({ ship: false, address: '' });
    expect(await feedback(ofSource(Dto), { ship: true })).toMatch(/^- address: .*3 characters$/);
  });

  test('validators in groups all apply, as they do in validate() without groups', async () => {
    const Dto = dtoWith(v.IsUppercase({ groups: ['create'] }));
    expect(await v.validate(Object.assign(new Dto(), { x: 'a' }))).toHaveLength(1);
    expect(await feedback(ofSource(Dto), { x: 'a' })).toContain('uppercase');
  });

  test("@Field's optional and nullable exempt a property from its validators", async () => {
    const schema = ofSource(dtoWith(v.IsString(), Field({ optional: true, nullable: true })));
    expect(await accepted(schema, {})).toEqual({});
    expect(await accepted(schema, { x: null })).toEqual({ x: null });
  });

  test('@IsDateString keeps the text, and checks the calendar', async () => {
    const schema = ofSource(dtoWith(v.IsDateString()));
    expect(await accepted(schema, { x: '2024-02-29' })).toEqual({ x: '2024-02-29' });
    expect(await accepted(schema, { x: '2024-02-29T00:00Z' })).toEqual({ x: '2024-02-29T00:00:00Z' });
    expect(await feedback(schema, { x: '2024-02-30' })).toContain('no such day');
  });

  test('@ArrayUnique copes with a long list, and uses its identifier', async () => {
    const schema = ofSource(
      dtoWith(
        v.IsString({ each: true }),
        v.ArrayUnique((text: string) => text.toLowerCase()),
      ),
    );
    const x = Array.from({ length: 200_000 }, (_, n) => `a${n}`);
    expect((await accepted(schema, { x })).x).toHaveLength(200_000);
    expect(await feedback(schema, { x: ['a', 'A'] })).toContain('must be unique');
  });
});
