import { Type } from 'class-transformer';
import * as v from 'class-validator';
import { Args, createTool, scanToolkits, Tool } from 'toolwright';
import {
  CalculatorToolkit,
  CodeToolkit,
  FilesToolkit,
  MemoryToolkit,
  SqlToolkit,
  WebToolkit,
} from 'toolwright/toolkits';
import { z } from 'zod';

class Card {
  @v.Matches(/^\d{16}$/) number!: string;
}

class Invoice {
  @v.Matches(/[A-Z]/) reference!: string;
}

class Category {
  @v.IsString() @v.MaxLength(5000) title!: string;
  @v.IsOptional() @v.IsArray() @v.ValidateNested({ each: true }) @Type(() => Category) children?: Category[];
}

const PAYMENTS = [
  { name: 'card', value: Card },
  { name: 'invoice', value: Invoice },
];

class OrderDto {
  @v.Matches(/^[\w-]+$/) sku!: string;
  @v.IsString() @v.MaxLength(10_000) note!: string;
  @v.IsArray() @v.ArrayMaxSize(5000) @v.IsString({ each: true }) tags!: string[];
  @v.ValidateNested() @Type(() => Category) category!: Category;

  @v.ValidateNested()
  @Type(() => Object, { discriminator: { property: 'kind', subTypes: PAYMENTS } })
  payment!: Card | Invoice;
}

class Shop {
  @Tool({ description: 'Place an order.' })
  order(@Args() _order: OrderDto) {}

  @Tool({ description: 'Add a tree of categories.' })
  addCategory(@Args() _category: Category) {}
}

const declared = (name, schema) => createTool({ name, description: 'Do it.', schema, run: () => 'Done.' });
const tree = z.object({
  name: z.email(),
  get children() {
    return z.array(tree);
  },
});

/** No tool of these runs. They are only shown to the servers. */
export const TOOLKITS = {
  'the six toolkits': [
    new CalculatorToolkit(),
    new CodeToolkit(),
    new FilesToolkit({ root: __dirname, write: true }),
    new MemoryToolkit(),
    new SqlToolkit({ sqlite: __filename }),
    new WebToolkit({ search: { provider: 'searxng', baseURL: 'http://127.0.0.1:1' } }),
  ],
  'DTOs with patterns, large limits, unions and recursion': [Shop],
  'zod schemas and JSON Schemas': [
    declared('tree', tree),
    declared('values', z.object({ point: z.tuple([z.int(), z.int()]), at: z.iso.datetime(), anything: z.unknown() })),
    declared(
      'act',
      z.discriminatedUnion('action', [
        z.object({ action: z.literal('add'), text: z.string().regex(/\p{L}/u) }),
        z.object({ action: z.literal('drop'), id: z.uuid() }),
      ]),
    ),
    declared('loose', {
      type: 'object',
      properties: { any: true, none: false, list: { type: 'array', items: true }, named: { $ref: '#/$defs/a%20b' } },
      $defs: { 'a b': { type: 'integer', maximum: 1e300 } },
    }),
  ],
};

export const definitionsOf = (name) => scanToolkits(TOOLKITS[name]).definitions();
