import { Arg, humanMessage, scanToolkits, textOf, Tool, Toolkit, ToolNode, toolsCondition } from 'toolwright';
import type { Message } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Toolkit()
class Arithmetic {
  @Tool({ description: 'Multiply two numbers.' })
  multiply(@Arg('a') a: number, @Arg('b') b: number): number {
    return a * b;
  }
}

async function main(): Promise<void> {
  const model = sampleModel([{ calls: [{ name: 'multiply', args: { a: 12, b: 34 } }] }, 'It is 408.']);
  const tools = scanToolkits([Arithmetic]);
  const node = new ToolNode(tools, { handleToolErrors: true });
  const messages: Message[] = [humanMessage('What is 12 times 34?')];

  for (let step = 0; step < 10; step++) {
    messages.push((await model.generate({ messages, tools: tools.definitions() })).message);
    if (toolsCondition({ messages }) === '__end__') break;
    messages.push(...(await node.invoke({ messages }, { callbacks: [printCalls] })).messages);
  }
  print(`Answer: ${textOf(messages.at(-1)!.content)}`);
}

void main();
