import { Arg, createAgent, InMemoryThreads, Tool, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Toolkit()
class Refunds {
  @Tool({ description: 'Refund an order.', approval: ({ euros }: { euros: number }) => euros > 100 })
  refund(@Arg('order') order: string, @Arg('euros', { exclusiveMinimum: 0 }) euros: number): string {
    return `Refunded ${euros} euros for order ${order}.`;
  }
}

async function main(): Promise<void> {
  const agent = createAgent({
    model: sampleModel([
      { calls: [{ name: 'refund', args: { order: 'A-17', euros: 250 } }] },
      '200 euros were approved.',
    ]),
    toolkits: [Refunds],
    // With the threads of openSqlite or openPostgres, the decision can come from another process, days later.
    threads: new InMemoryThreads(),
  });
  const { stopReason } = await agent.invoke('Refund 250 euros for order A-17.', {
    threadId: 'case-1',
    callbacks: [printCalls],
  });
  print(`Stopped for: ${stopReason}`);

  for (const { id } of await agent.threads.list({ status: 'approval' })) {
    const [call] = (await agent.threads.read(id))!.pending;
    print(`Approving ${call.name} with a lower sum.`);
    const decisions = { [call.id]: { approve: true as const, args: { ...call.args, euros: 200 }, by: 'support-lead' } };
    print(`Answer: ${(await agent.resume(id, { decisions, callbacks: [printCalls] })).output}`);
  }
}

void main();
