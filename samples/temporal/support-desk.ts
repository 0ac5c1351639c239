// The agent that worker.ts and client.ts share. docs/temporal.md shows how to start the servers.
import { Arg, createAgent, InjectContext, Int, textOf, Tool, Toolkit } from 'toolwright';
import { openPostgres } from 'toolwright/postgres';
import type { TemporalOptions } from 'toolwright/temporal';
import type { ScriptStep } from 'toolwright/testing';
import { sampleModel } from '../sample-model';

@Toolkit()
class Orders {
  @Tool({ description: 'Look up an order of the current user.', idempotent: true })
  findOrder(@Arg('orderId', { type: () => Int }) orderId: number, @InjectContext('userId') userId: string): object {
    return { orderId, userId, total: 59, status: 'lost in transit', foundBy: `worker ${process.pid}` };
  }

  @Tool({ description: 'Refund an order in full.', approval: true })
  refundOrder(@Arg('orderId', { type: () => Int }) orderId: number): string {
    return `Refunded order ${orderId} on worker ${process.pid}.`;
  }
}

// Any worker may be asked for any reply, so the script goes by the last message and not by a count.
const reply: ScriptStep = ({ messages }) => {
  const last = messages.at(-1)!;
  if (last.role !== 'tool') return { calls: [{ name: 'find_order', args: { orderId: 1042 } }] };
  if (last.name === 'find_order') return { calls: [{ name: 'refund_order', args: { orderId: 1042 } }] };
  return `Sorry about that. ${textOf(last.content)}`;
};

const postgres = process.env.DATABASE_URL ?? 'postgres://postgres@127.0.0.1:54329/postgres';

export const options: TemporalOptions = {
  taskQueue: 'support-desk',
  postgres,
  connection: { address: process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233' },
};

export async function openSupportDesk() {
  const { threads, close } = await openPostgres(postgres);
  const agent = createAgent({
    model: sampleModel(Array(1000).fill(reply)),
    toolkits: [Orders],
    systemPrompt: 'You help customers with their orders. Refund an order that was lost.',
    threads,
  });
  return { agent, close };
}
