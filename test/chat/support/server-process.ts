import { appendFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from 'toolwright';
import { createChatHandler } from 'toolwright/chat';
import { openAt } from '../../storage/support/open-at';
import { tool } from '../../support/script';

/** A chat server whose model pays, starts its answer, and finishes it once the file `go` exists. */
async function main({ location, folder, leaseMs }) {
  const { threads } = await openAt(location, { leaseMs });
  async function generate({ messages, onDelta, signal }: any): Promise<any> {
    if (messages.at(-1).role === 'user') {
      return {
        message: { role: 'assistant', content: '', toolCalls: [{ id: 'c', name: 'pay', args: {} }] },
        finish: 'tool_calls',
      };
    }
    await onDelta({ type: 'text', text: 'It is ' });
    while (!existsSync(`${folder}/go`)) await sleep(20, undefined, { signal });
    return { message: { role: 'assistant', content: 'It is paid.' }, finish: 'stop' };
  }
  const toolkits = [tool('pay', () => appendFileSync(`${folder}/payments`, 'paid;'))];
  const agent = createAgent({ model: { generate }, toolkits, threads, scope: ({ user }: any) => [user] });
  const { handle } = createChatHandler(agent, { context: () => ({ user: 'ann' }) });
  const server = createServer(handle).listen(0, '127.0.0.1', () => process.send((server.address() as any).port));
  process.on('disconnect', () => process.exit());
}

void main(JSON.parse(process.argv[2]));
