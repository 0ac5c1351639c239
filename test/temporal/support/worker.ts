import { createWorker } from 'toolwright/temporal';
import { openAgent } from './agent';

async function main() {
  const { agent, options, close } = await openAgent(process.argv[2]);
  const worker = await createWorker(agent, options);
  const running = worker.run();
  console.log('ready');
  await running;
  await close();
}

process.on('disconnect', () => process.exit(1));
process.channel.unref();
void main();
