import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buildSync } from 'esbuild';
import { Arg, createAgent, InMemoryThreads, Tool, Toolkit } from 'toolwright';
import { createChatHandler } from 'toolwright/chat';
import { askUser } from 'toolwright/toolkits';
import { model } from './model';

@Toolkit()
class Orders {
  @Tool({ description: "Look up the user's latest order.", readOnly: true })
  findOrder(): object {
    return { id: 'A-1042', item: 'Ridge 2 tent, moss green', euros: 249, stage: 'Shipped', arrives: 'Thursday' };
  }

  @Tool({ description: 'Refund an order.', approval: true })
  refund(@Arg('order') order: string, @Arg('euros') euros: number): string {
    return `Refunded ${euros} euros for order ${order}.`;
  }
}

const agent = createAgent({
  model,
  systemPrompt: 'You help the customers of an outdoor shop. Answer briefly, in Markdown.',
  toolkits: [Orders, askUser],
  // With the threads of openSqlite or openPostgres, conversations outlive the process, and several can serve them.
  threads: new InMemoryThreads(),
  scope: (context: { userId: string }) => [context.userId],
});

const chat = createChatHandler(agent, {
  // Your application checks its session here. In the sample, everybody is the same user.
  context: () => ({ userId: 'customer-1' }),
  canApprove: (call) => call.name === 'refund',
  show: ['find_order'],
  canDelete: true,
});

const [script, style] = buildSync({
  entryPoints: [`${__dirname}/page/app.tsx`],
  outdir: 'page',
  bundle: true,
  minify: true,
  write: false,
}).outputFiles;
const html = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Shop assistant</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><link rel="stylesheet" href="app.css">
<div id="app"></div><footer>Model: ${process.env.TOOLWRIGHT_MODEL || 'scripted, not a real one'}</footer>
<script src="app.js"></script></html>`;
const files = new Map([
  ['/', ['text/html', html]],
  ['/app.js', ['text/javascript', script.text]],
  ['/app.css', ['text/css', style.text]],
]);

const server = createServer((request, response) => {
  const [type, body] = files.get(request.url!) ?? [];
  if (body) response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body);
  else void chat.handle(request, response);
});
server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
