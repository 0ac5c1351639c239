import { Type } from 'class-transformer';
import { ArrayMinSize, IsBoolean, IsIn, IsInt, IsOptional, IsString, Max, Min, ValidateNested } from 'class-validator';
import {
  Arg,
  Args,
  Command,
  createAgent,
  Field,
  InjectContext,
  InjectRuntime,
  InMemoryThreads,
  Int,
  Tool,
  toolMessage,
} from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';

class Line {
  @IsString() sku!: string;
  @IsInt() @Min(1) @Max(20) quantity!: number;
}

class Address {
  @IsString() street!: string;
  @IsString() city!: string;
}

class NewOrder {
  @ValidateNested({ each: true }) @Type(() => Line) @ArrayMinSize(1) lines!: Line[];
  @Field({ description: 'How fast the order travels.' }) @IsIn(['standard', 'express']) shipping: string = 'standard';
  @IsOptional() @IsBoolean() gift?: boolean;
  @Field({ description: 'Default: the address on the account.' })
  @IsOptional()
  @ValidateNested()
  @Type(() => Address)
  address?: Address;
}

class Catalog {
  @Tool({ description: 'Find products by words in their title.', idempotent: true })
  searchProducts(
    @Arg('query', { description: 'Words to look for' }) query: string,
    @Arg('limit', { type: () => Int, default: 5, minimum: 1 }) limit: number,
  ) {
    return { query, limit, found: ['KETTLE-2'] };
  }

  @Tool({ description: 'Set the price of a product.', enabled: ({ context }) => context.role === 'admin' })
  setPrice(@Arg('price') price: number) {
    return `Now ${price}.`;
  }
}

class Orders {
  refunds: object[] = [];

  @Tool({ description: 'Place an order for the current customer.' })
  placeOrder(@Args() order: NewOrder, @InjectRuntime() { streamWriter }: ToolRuntime) {
    streamWriter('Reserving stock');
    const messages = [toolMessage({ content: JSON.stringify(order) })];
    return new Command({ update: { orders: 1, messages } });
  }

  @Tool({ description: 'Pay an amount back to the customer.', approval: true })
  refund(@Arg('amount', { minimum: 1 }) amount: number, @InjectContext('userId') userId: string) {
    this.refunds.push({ amount, userId });
    return `Refunded ${amount} to ${userId}.`;
  }
}

/** An application to inspect. `more` are further toolkits, and the other options go to the agent. */
export function shop(script = [] as any, { more = [], ...options }: any = {}) {
  const orders = new Orders();
  const model = scriptedModel(script);
  const agent = createAgent({
    model,
    toolkits: [new Catalog(), orders, ...more],
    systemPrompt: 'You run a shop.',
    threads: new InMemoryThreads(),
    state: { orders: { default: () => 10, reducer: (old: number, added: number) => old + added } },
    ...options,
  });
  return { agent, tools: agent.tools, context: { userId: 'u1' }, model, refunds: orders.refunds };
}
