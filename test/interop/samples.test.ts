import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runNode } from '../support/run-node';

const linesOf = async (name) =>
  (await runNode(['-r', 'ts-node/register', `samples/${name}.ts`])).trim().split('\n').slice(1);

test("a LangGraph graph runs our ToolNode with the graph's context, and ends on the answer", async () => {
  expect(await linesOf('langgraph')).toEqual([
    '  call    order_status {"id":41}',
    '  result  shipped',
    'Order 41 has shipped.',
  ]);
});

test("under 20 added lines give a NestJS application an assistant, which changes only its user's order", async () => {
  expect(await linesOf('nestjs')).toEqual([
    'Assistant: Order 41 now goes to 12 Quay Street. You have no order 42.',
    'Orders: [{"id":41,"userId":"u1","address":"12 Quay Street"},{"id":42,"userId":"u2","address":"8 Hill Road"}]',
  ]);
  const source = readFileSync(join(__dirname, '../../samples/nestjs.ts'), 'utf8');
  const before = source.replace(/^ *\/\/ added: from here\n[^]*to here\n|^.* \/\/ added\n/gm, '');
  expect(before).not.toMatch(/toolwright|@Tool/i);
  expect(source.split('\n').length - before.split('\n').length).toBeLessThan(20);
});

test('an agent calls a toolkit over MCP, in the context that its token gives', async () => {
  expect(await linesOf('mcp-round-trip')).toContain('  result  {"warehouse":"north","item":"bolt","count":120}');
});
