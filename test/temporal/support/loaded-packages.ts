import { createClient } from 'toolwright/temporal';
import { openAgent } from './agent';

/** Prints the names of the Temporal packages that a client has loaded after a run. */
async function main() {
  const { agent, options, close } = await openAgent('plain');
  const client = await createClient(agent, options);
  await client.invoke('["Hello."]');
  await client.close();
  await close();
  console.log(...new Set(Object.keys(require.cache).flatMap((path) => /@temporalio.([\w-]+)/.exec(path)?.[1] ?? [])));
}

void main();
