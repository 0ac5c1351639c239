import { text } from 'node:stream/consumers';
import { textOf, ToolNode } from '../../index';
import type { AgentEvent, Decision, Message, PendingCall } from '../../index';
import { toToolCall } from '../../messages/tool-call';
import { toJsonValue } from '../../tools/results/to-json-value';
import type { CommandLine, Flags } from '../command-line';
import { loadSubject } from '../load/subject';
import { note, print, printJson } from '../terminal/output';
import { oneLine } from '../terminal/printable';
import { isInteractive, Prompter } from '../terminal/prompter';

export async function call(line: CommandLine): Promise<number> {
  const { operands, flags } = line;
  const [, name, json] = operands;
  const args = json === '-' ? await text(process.stdin) : json;
  const { tools, agent, storage } = await loadSubject(line);

  const reply: Message = { role: 'assistant', content: '', toolCalls: [toToolCall({ name, args })] };
  const { messages, ...state } = await new ToolNode(tools, { state: agent?.settings.fields }).invoke(
    { messages: [reply] },
    {
      context: flags.context,
      state: flags.state,
      callbacks: [showProgress],
      approve: (pending) => decide(pending, flags),
    },
  );
  await storage?.close();

  const [message] = messages;
  const hasState = Object.keys(state).length > 0;
  if (flags.json) printJson(toJsonValue({ ...message, state: hasState ? state : undefined }));
  else {
    (message.status === 'success' ? print : note)(textOf(message.content));
    const hasImages = typeof message.content !== 'string' && message.content.some(({ type }) => type === 'image');
    if (hasImages || message.artifact !== undefined) note('The result has an image or an artifact: see --json.');
    if (hasState) note(`state: ${JSON.stringify(toJsonValue(state))}`);
  }
  return message.status === 'success' ? 0 : 1;
}

function showProgress(event: AgentEvent): void {
  if (event.type === 'progress') note(`progress: ${oneLine(event.data, 200)}`);
}

async function decide(pending: PendingCall, { approve }: Flags): Promise<Decision> {
  if (approve) return { approve };
  if (!isInteractive() || process.stdin.readableEnded) {
    return { approve: false, reason: 'it needs approval. Pass --approve.' };
  }
  const prompter = new Prompter();
  const decision = await prompter.decide(pending);
  prompter.close();
  return decision ?? { approve: false };
}
