import { Type } from 'class-transformer';
import {
  ArrayMinSize,
  IsDate,
  IsEmail,
  IsIBAN,
  IsInt,
  IsUrl,
  IsUUID,
  Matches,
  Min,
  ValidateNested,
} from 'class-validator';
import { Args, createAgent, createTool, InMemoryThreads, Tool } from 'toolwright';
import { toolCallingModel } from 'toolwright/testing';

class Line {
  @Matches(/^[A-Z]{3}-\d+$/) sku!: string;
  @IsInt() @Min(5) quantity!: number;
}

class Order {
  @IsUUID('4') id!: string;
  @IsEmail() email!: string;
  @IsUrl() site!: string;
  @IsDate() due!: Date;
  @ValidateNested({ each: true }) @ArrayMinSize(2) @Type(() => Line) lines!: Line[];
}

class Payment {
  @IsIBAN() account!: string;
}

class Shop {
  @Tool({ description: 'Order.' })
  order(@Args() order: Order) {
    return `${order.lines.length} lines of ${order.lines[0].quantity}`;
  }
}

class Bank {
  @Tool({ description: 'Pay.' })
  pay(@Args() payment: Payment) {
    return payment.account;
  }
}

const ping = createTool({ name: 'ping', description: 'Ping.', run: () => 'pong' });
const never = createTool({
  name: 'never',
  description: 'Nothing fits.',
  schema: { type: 'object', properties: { size: { type: 'integer', minimum: 2, maximum: 1 } }, required: ['size'] },
  run: () => 'ran',
});
const answer = async (toolkits, options?) =>
  (await createAgent({ model: toolCallingModel(options), toolkits }).invoke('Go')).output;

test('calls every tool once for each user message, past the validators of a DTO', async () => {
  const agent = createAgent({ model: toolCallingModel(), toolkits: [Shop, ping], threads: new InMemoryThreads() });
  await agent.invoke('Go', { threadId: 't' });
  const { output, messages } = await agent.invoke('Again', { threadId: 't' });
  expect(output).toBe('order: 2 lines of 5\nping: pong');
  expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(4);
});

test('calls only the tools named, and refuses a name that is not offered', async () => {
  expect(await answer([Shop, ping], { only: ['ping'] })).toBe('ping: pong');
  await expect(answer([ping], { only: ['pnig'] })).rejects.toThrow('was not offered pnig, only: ping.');
});

test('throws when the schema or a validator allows none of its arguments, and takes given ones', async () => {
  await expect(answer([never])).rejects.toThrow('arguments for never. No valid value was found for "size".');
  await expect(answer([Bank])).rejects.toThrow(/arguments for pay\. Its validators refused.*IBAN/s);
  expect(await answer([Bank], { args: { pay: { account: 'NO9386011117947' } } })).toBe('pay: NO9386011117947');
});

test('can report such a tool and go on with the others', async () => {
  const model = toolCallingModel({ onInvalid: 'report' });
  const { messages, output } = await createAgent({ model, toolkits: [never, ping] }).invoke('Go');
  expect(messages[1].content).toContain('never was skipped.');
  expect(output).toBe('ping: pong');
});

test('answers with a value that fits the output schema', async () => {
  const agent = createAgent({ model: toolCallingModel(), toolkits: [ping], outputSchema: Line });
  expect((await agent.invoke('Go')).structured).toEqual({ sku: 'AAA-1', quantity: 5 });
});
