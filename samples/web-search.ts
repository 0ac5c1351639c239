import { Arg, createAgent, Tool, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Toolkit()
class Stock {
  @Tool({ description: 'Say how many copies of a book our shop has.' })
  countCopies(@Arg('title') title: string): object {
    return { title, copies: 3 };
  }
}

// The provider runs the search, so a real model needs the Responses API: TOOLWRIGHT_MODEL=openai:…
async function main(): Promise<void> {
  const agent = createAgent({
    model: sampleModel([
      { calls: [{ name: 'count_copies', args: { title: 'Dune' } }] },
      'We have 3 copies. (A script searches nothing.)',
    ]),
    toolkits: [Stock],
    serverTools: [{ type: 'web_search' }],
  });
  const { output, messages } = await agent.invoke('Which novel won the Hugo Award in 1966, and do we stock it?', {
    callbacks: [printCalls],
  });
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    message.serverToolCalls?.forEach(({ type }) => print(`  server  ${type}`));
    message.citations?.forEach(({ title, url }) => print(`  source  ${title} ${url}`));
  }
  print(`Answer: ${output}`);
}

void main();
