// Sends a message to the workers, follows its run, and approves the refund that it asks for.
import { randomUUID } from 'node:crypto';
import { createClient } from 'toolwright/temporal';
import { print, printCalls } from '../print-calls';
import { openSupportDesk, options } from './support-desk';

async function main(): Promise<void> {
  const { agent, close } = await openSupportDesk();
  const client = await createClient(agent, options);
  const threadId = randomUUID();
  const context = { userId: 'u1' };

  const run = await client.start('Order 1042 never arrived.', { threadId, context });
  for await (const event of run.events()) printCalls(event);

  let result = await run.result();
  for (const { id, name, args } of result.pending) {
    print(`Waiting for approval: ${name} ${JSON.stringify(args)}`);
    result = await client.resume(threadId, {
      context,
      decisions: { [id]: { approve: true } },
      callbacks: [printCalls],
    });
  }
  print(result.output);

  await client.close();
  await close();
}

void main();
