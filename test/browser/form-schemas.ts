import { Type } from 'class-transformer';
import { IsBoolean, IsDate, IsEnum, IsInt, IsOptional, IsString, ValidateNested } from 'class-validator';
import fc from 'fast-check';
import { Field } from 'toolwright';
import { z } from 'zod';

enum Mode {
  Fast = 'fast',
  Safe = 'safe',
}

class Cleanup {
  @IsBoolean() dryRun: boolean = false;
  @IsEnum(Mode) mode: Mode = Mode.Safe;
  @IsInt() days: number = 30;
  @IsOptional() @IsDate() before?: Date;
  @Field({ nullable: true }) @IsOptional() @IsString() note?: string;
  @IsOptional() @IsString({ each: true }) @Field({ type: () => [String] }) tags?: string[];
}

class Folder {
  @IsString() name!: string;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Folder) children?: Folder[];
  @IsOptional() @ValidateNested() @Type(() => Cleanup) cleanup?: Cleanup;
}

class Card {
  @IsString() number!: string;
}

class Bank {
  @IsString() iban!: string;
  @IsBoolean() instant: boolean = true;
}

const subTypes = [
  { name: 'card', value: Card },
  { name: 'bank', value: Bank },
];

class Payment {
  @ValidateNested()
  @Type(() => Object, { discriminator: { property: 'kind', subTypes }, keepDiscriminatorProperty: true })
  method!: Card | Bank;
}

const Sum: any = z.union([z.object({ left: z.lazy(() => Sum), right: z.number() }), z.number()]);

const Chain = {
  type: 'object',
  properties: { first: { $ref: '#/$defs/link' } },
  required: ['first'],
  $defs: {
    named: { type: 'object', properties: { name: { type: ['string', 'null'] } }, required: ['name'] },
    link: { allOf: [{ $ref: '#/$defs/named' }, { type: 'object', properties: { next: { $ref: '#/$defs/link' } } }] },
  },
};

/** Values of each kind, as zod and with a default for them. */
const LEAVES = [
  [z.string(), 'hello'],
  [z.string(), ''],
  [z.int(), 0],
  [z.number(), 2.5],
  [z.boolean(), false],
  [z.boolean(), true],
  [z.enum(['red', 'green', 'blue']), 'blue'],
  [z.literal([1, 2, 3]), 2],
  [z.iso.date(), '2026-01-31'],
  [z.iso.datetime(), '2026-01-31T08:00:00.000Z'],
  [z.union([z.string(), z.number()]), 7],
  [z.record(z.string(), z.number()), { b: 2 }],
] as const;

const { object } = fc.letrec<any>((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    { weight: 5, arbitrary: fc.constantFrom(...LEAVES) },
    tie('object').map((schema) => [schema]),
    tie('value').map(([item]) => [z.array(item), []]),
    fc.tuple(tie('object'), tie('object')).map((branches: any) => [
      z.discriminatedUnion(
        'tag',
        branches.map((branch, at) => branch.extend({ tag: z.literal(`tag${at}`) })),
      ),
    ]),
  ),
  property: fc
    .tuple(tie('value'), fc.constantFrom('plain', 'optional', 'nullable', 'nullish', 'default'))
    .map(([[schema, fallback], how]: any) => {
      if (how === 'default') return fallback === undefined ? schema : schema.default(fallback);
      return how === 'plain' ? schema : schema[how]();
    }),
  object: fc
    .array(tie('property'), { minLength: 2, maxLength: 4 })
    .map((list) => z.object(Object.fromEntries(list.map((schema, at) => ['abcd'[at], schema])))),
}));

/** DTOs, recursive schemas, and `count` generated ones, in turn as zod and as JSON Schema. */
export function formSchemas(seed: number, count: number): any[] {
  const generated = fc.sample(object, { seed, numRuns: count });
  return [
    ...[Cleanup, Cleanup, Folder, Folder, Payment, Payment, z.object({ sum: Sum }), Chain],
    ...generated.map((schema: any, at) =>
      at % 2 ? schema : JSON.parse(JSON.stringify(z.toJSONSchema(schema, { io: 'input' }))),
    ),
  ];
}
