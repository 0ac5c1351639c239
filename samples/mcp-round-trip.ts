// Serves a toolkit over MCP on loopback, then gives its tools to an agent as a remote server's.
import { sampleModel } from './sample-model';
import { randomUUID } from 'node:crypto';
import { Arg, createAgent, InjectContext, Tool, Toolkit } from 'toolwright';
import { connectMcp, serveHttp } from 'toolwright/mcp';
import { print, printCalls } from './print-calls';

@Toolkit()
class Stock {
  @Tool({ description: "How many of an item the caller's warehouse holds.", idempotent: true })
  count(@Arg('item', { enum: ['bolt', 'nut'] }) item: string, @InjectContext('warehouse') warehouse: string): object {
    return { warehouse, item, count: item === 'bolt' ? 120 : 0 };
  }
}

async function main(): Promise<void> {
  const authorization = `Bearer ${randomUUID()}`;
  const warehouses = new Map([[authorization, 'north']]);
  const server = await serveHttp({
    toolkits: [Stock],
    context({ headers }) {
      const warehouse = warehouses.get(headers.get('authorization') ?? '');
      if (!warehouse) throw new Response('Unknown token.', { status: 401 });
      return { warehouse };
    },
  });

  const stock = await connectMcp({ url: server.url, headers: { authorization }, prefix: 'stock' });
  try {
    const model = sampleModel([{ calls: [{ name: 'stock_count', args: { item: 'bolt' } }] }, 'We have 120 bolts.']);
    const agent = createAgent({ model, toolkits: stock.toolkits });
    print((await agent.invoke('How many bolts do we have?', { callbacks: [printCalls] })).output);
  } finally {
    await stock.close();
    await server.close();
  }
}

void main();
