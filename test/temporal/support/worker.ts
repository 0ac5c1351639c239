import { Client } from 'pg';
import { createWorker } from 'toolwright/temporal';
import { openAgent, Stage } from './agent';

function failWritesOfEvents() {
  const stage = new Stage(process.env.WORK_DIRECTORY);
  const { query } = Client.prototype;
  let writes = 0;
  async function fail(turn: number, send: () => unknown) {
    if (turn === 2) await send();
    stage.note('fault', 'events');
    throw new Error('The statement timed out.');
  }
  Client.prototype.query = function (this: Client, ...args: any[]) {
    const send = () => Reflect.apply(query, this, args);
    const turn = /INSERT INTO \S*toolwright_run_events/.test(args[0]) && ++writes % 3;
    return turn ? fail(turn, send) : send();
  };
}

async function main() {
  if (process.argv[2] === 'flaky') failWritesOfEvents();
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
