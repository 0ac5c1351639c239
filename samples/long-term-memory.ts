import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Arg, createAgent, InjectRuntime, Tool, Toolkit } from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { openSqlite } from 'toolwright/sqlite';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Toolkit()
class Notes {
  @Tool({ description: 'Remember a fact about the user.' })
  async remember(@Arg('fact') fact: string, @InjectRuntime() { store, idempotencyKey }: ToolRuntime): Promise<void> {
    await store.put(['facts'], idempotencyKey, fact);
  }

  @Tool({ description: 'List what is known about the user.' })
  async recall(@InjectRuntime() { store }: ToolRuntime): Promise<unknown[]> {
    return (await store.search(['facts'])).map((item) => item.value);
  }
}

async function converse(file: string, start: string): Promise<void> {
  const { store, close } = await openSqlite(file);
  const [question, call, answer] =
    start === 'first'
      ? ['Remember that I am vegetarian.', { name: 'remember', args: { fact: 'Is vegetarian' } }, 'Noted.']
      : ['What do you know about me?', { name: 'recall' }, 'You are vegetarian.'];
  const agent = createAgent({
    model: sampleModel([{ calls: [call] }, answer]),
    toolkits: [Notes],
    store,
    scope: (context: { userId: string }) => [context.userId],
  });
  const { output } = await agent.invoke(question, { context: { userId: 'u1' }, callbacks: [printCalls] });
  print(`The ${start} process: ${output}`);
  await close();
}

/** Starts this file twice, one process after the other, on one database. */
async function main(): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), 'toolwright-'));
  for (const start of ['first', 'second']) {
    const [code] = await once(fork(__filename, [path.join(folder, 'memory.db'), start]), 'exit');
    process.exitCode ||= code;
  }
  await rm(folder, { recursive: true });
}

void (process.argv.length > 2 ? converse(process.argv[2], process.argv[3]) : main());
