// toolwright's ToolNode and toolsCondition inside a LangGraph StateGraph.
import { sampleModel } from './sample-model';
import { Annotation, START, StateGraph } from '@langchain/langgraph';
import {
  Arg,
  humanMessage,
  InjectContext,
  scanToolkits,
  textOf,
  Tool,
  Toolkit,
  ToolNode,
  toolsCondition,
} from 'toolwright';
import type { Message } from 'toolwright';
import { print, printCalls } from './print-calls';

@Toolkit()
class Orders {
  private readonly orders = [
    { id: 41, userId: 'u1', status: 'shipped' },
    { id: 42, userId: 'u2', status: 'packed' },
  ];

  @Tool({ description: "The status of one of the user's orders." })
  orderStatus(@Arg('id') id: number, @InjectContext('userId') userId: string): string {
    return this.orders.find((order) => order.id === id && order.userId === userId)?.status ?? 'No such order.';
  }
}

// A plain list: LangGraph's MessagesAnnotation would convert the messages to its own classes, and lose their calls.
const State = Annotation.Root({
  messages: Annotation<Message[]>({ reducer: (old, added) => old.concat(added), default: () => [] }),
});
const Context = Annotation.Root({ userId: Annotation<string> });

const model = sampleModel([{ calls: [{ name: 'order_status', args: { id: 41 } }] }, 'Order 41 has shipped.']);
const tools = scanToolkits([Orders]);
const toolNode = new ToolNode(tools);

const graph = new StateGraph(State, Context)
  .addNode('model', async ({ messages }, { context, signal }) => {
    const reply = await model.generate({ messages, tools: await tools.enabledDefinitions({ context }), signal });
    return { messages: [reply.message] };
  })
  .addNode('tools', (state, { context, signal }) =>
    toolNode.invoke(state, { context, signal, callbacks: [printCalls] }),
  )
  .addEdge(START, 'model')
  .addConditionalEdges('model', toolsCondition)
  .addEdge('tools', 'model')
  .compile();

async function main(): Promise<void> {
  const input = { messages: [humanMessage('Where is my order 41?')] };
  const { messages } = await graph.invoke(input, { context: { userId: 'u1' } });
  print(textOf(messages.at(-1)!.content));
}

void main();
