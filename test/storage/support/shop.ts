import { Arg, createAgent, Tool } from 'toolwright';
import type { Message, Store, Threads } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';

/** Told of each point that a run passes. The run waits for it. */
export type Reach = (point: string) => unknown;

class Shop {
  constructor(public reach: Reach) {}

  @Tool({
    description: 'Charge an order.',
    async authorize(this: Shop, { order }: any) {
      await this.reach(`before charge ${order}`);
      return true;
    },
  })
  async charge(@Arg('order', { type: () => String }) order: string) {
    await this.reach(`in charge ${order}`);
    return `Charged ${order}.`;
  }

  @Tool({ description: 'Look at the stock.', idempotent: true })
  async stock() {
    await this.reach('in stock');
    return 'In stock.';
  }

  @Tool({ description: 'Refund an order.', approval: true })
  async refund() {
    await this.reach('in refund');
    return 'Refunded.';
  }
}

const charge = (order: string) => ({ id: `charge_${order}`, name: 'charge', args: { order } });

function roundsFor(request: string) {
  if (request === 'buy') return [[charge('a'), { id: 'stock', name: 'stock', args: {} }], [charge('b')]];
  if (request === 'refund') return [[{ id: 'refund', name: 'refund', args: {} }]];
  return [[{ name: 'charge', args: { order: request } }]];
}

/** Its model reads its next step from the conversation, so any process can go on where another stopped. */
export function shopAgent({ threads, store }: { threads: Threads; store?: Store }, reach: Reach = () => {}) {
  const model = scriptedModel(async ({ messages }) => {
    const start = messages.findLastIndex((message) => message.role === 'user');
    const request = messages[start].content as string;
    const step = messages.slice(start).filter((message) => message.role === 'assistant').length;
    await reach(`in model call ${step}`);
    const calls = roundsFor(request)[step];
    return calls ? { calls } : `Done: ${request}`;
  });
  return createAgent({ model, toolkits: [new Shop(reach)], threads, store });
}

/** Each message in a word or two, which shows whether every call is followed by its one result. */
export function outline(messages: Message[]) {
  return messages.map((message) => {
    if (message.role === 'tool') return `result ${message.toolCallId}`;
    const calls = message.role === 'assistant' && message.toolCalls;
    return calls ? `calls ${calls.map((call) => call.id).join(' ')}` : message.content;
  });
}

export const PURCHASE = [
  ...['buy', 'calls charge_a stock', 'result charge_a', 'result stock'],
  ...['calls charge_b', 'result charge_b', 'Done: buy'],
];
