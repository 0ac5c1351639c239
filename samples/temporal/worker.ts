// Start as many of these as you like. Ctrl-C lets the calls under way finish.
import { createWorker } from 'toolwright/temporal';
import { openSupportDesk, options } from './support-desk';

async function main(): Promise<void> {
  const { agent, close } = await openSupportDesk();
  const worker = await createWorker(agent, options);
  await worker.run();
  await close();
}

void main();
