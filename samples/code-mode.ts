// One job over 200 orders, first with direct calls and then with a script, and the tokens that each takes.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { Arg, createAgent, Field, textOf, Tool, Toolkit } from 'toolwright';
import type { ChatModel, Message } from 'toolwright';
import { print } from './print-calls';
import { sampleModel } from './sample-model';

class Order {
  @Field() id!: string;
  @Field() customer!: string;
  @Field() cents!: number;
  @Field({ description: 'A date' }) promisedOn!: string;
}

class Shipment {
  @Field() orderId!: string;
  @Field() carrier!: string;
  @Field({ description: 'A date' }) deliveredOn!: string;
}

@Toolkit()
class Shop {
  readonly refunded: string[] = [];

  @Tool({ description: "List this month's orders.", readOnly: true, returns: () => [Order] })
  listOrders(): Order[] {
    return Array.from({ length: 200 }, (_, index) => ({
      id: `A${1000 + index}`,
      customer: `customer-${index % 73}`,
      cents: 1500 + 37 * index,
      promisedOn: '2026-03-14',
    }));
  }

  @Tool({ description: 'Get the shipment of an order.', readOnly: true, returns: () => Shipment })
  getShipment(@Arg('orderId') orderId: string): Shipment {
    return { orderId, carrier: 'post', deliveredOn: orderId.endsWith('7') ? '2026-03-19' : '2026-03-12' };
  }

  @Tool({ description: 'Refund an order.' })
  refund(@Arg('orderId') orderId: string): void {
    this.refunded.push(orderId);
  }
}

function resultsOf<Result>(messages: readonly Message[], tool: string): Result[] {
  const results = messages.filter((message) => message.role === 'tool' && message.name === tool);
  return results.flatMap(({ content }) => JSON.parse(textOf(content)));
}

// The best case for direct calls: all that can be asked at once is asked in one reply.
const direct = sampleModel([
  { calls: [{ name: 'list_orders' }] },
  ({ messages }) => ({
    calls: resultsOf<Order>(messages, 'list_orders').map(({ id }) => ({ name: 'get_shipment', args: { orderId: id } })),
  }),
  ({ messages }) => {
    const orders = resultsOf<Order>(messages, 'list_orders');
    const shipments = resultsOf<Shipment>(messages, 'get_shipment');
    const late = shipments.filter(({ deliveredOn }, index) => deliveredOn > orders[index].promisedOn);
    return { calls: late.map(({ orderId }) => ({ name: 'refund', args: { orderId } })) };
  },
  'The late orders are refunded.',
]);

const code = `const orders = await tools.list_orders();
const shipments = await Promise.all(orders.map(({ id }) => tools.get_shipment({ orderId: id })));
const late = orders.filter((order, index) => shipments[index].deliveredOn > order.promisedOn);
await Promise.all(late.map(({ id }) => tools.refund({ orderId: id })));
return { refunded: late.length };`;
const scripting = sampleModel([{ calls: [{ name: 'run_code', args: { code } }] }, 'The late orders are refunded.']);

/** Texts, names and arguments. What a provider puts round each message is not counted. */
function tokensOf(message: Message): number {
  const calls = (message.role === 'assistant' && message.toolCalls) || [];
  return countTokens(textOf(message.content) + calls.map(({ name, args }) => name + JSON.stringify(args)).join(''));
}

async function doTheJob(model: ChatModel, codeMode: boolean): Promise<number> {
  let [requests, tokens] = [0, 0];
  const shop = new Shop();
  const agent = createAgent({
    model,
    toolkits: [shop],
    codeMode,
    middleware: [
      {
        async wrapModelCall(request, next) {
          const reply = await next(request);
          requests++;
          tokens += countTokens(JSON.stringify(request.tools));
          for (const message of [...request.messages, reply.message]) tokens += tokensOf(message);
          return reply;
        },
      },
    ],
  });
  await agent.invoke('Refund every order that was delivered late.');
  const way = codeMode ? 'With a script' : 'Direct calls ';
  print(`${way}: ${shop.refunded.length} refunds, ${requests} requests, ${tokens} tokens (o200k_base)`);
  return tokens;
}

async function main(): Promise<void> {
  const [before, after] = [await doTheJob(direct, false), await doTheJob(scripting, true)];
  print(`The script takes ${((100 * after) / before).toFixed(1)}% of the tokens.`);
}

void main();
