import { runNode } from './run-node';

const linesOf = async (name) =>
  (await runNode('-r', 'ts-node/register', `samples/${name}.ts`)).trim().split('\n').slice(1);

test("a LangGraph graph runs our ToolNode with the graph's context, and ends on the answer", async () => {
  expect(await linesOf('langgraph')).toEqual([
    '  call    order_status {"id":41}',
    '  result  shipped',
    'Order 41 has shipped.',
  ]);
});

test('a NestJS application streams a chat whose tools are its providers', async () => {
  const [status, ...lines] = await linesOf('nestjs');
  const events = lines.filter((line) => line.startsWith('data: ')).map((line) => JSON.parse(line.slice(6)));
  expect(status).toBe('200 text/event-stream; charset=utf-8');
  const results = events.filter(({ type }) => type === 'tool_result');
  expect(Object.fromEntries(results.map((event) => [event.toolCallId, event.status]))).toEqual({
    call_1: 'success',
    call_2: 'error',
  });
  expect(events.at(-1)).toMatchObject({ type: 'done', output: events.map(({ text }) => text ?? '').join('') });
});

test('an agent calls a toolkit over MCP, in the context that its token gives', async () => {
  expect(await linesOf('mcp-round-trip')).toContain('  result  {"warehouse":"north","item":"bolt","count":120}');
});
