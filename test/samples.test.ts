import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { create } from 'ts-node';
import { chatReply, startProvider } from './support/provider-server';
import { runNode } from './support/run-node';
import { userProject } from './support/user-project';

const folder = path.resolve(__dirname, '../samples');
const SUPPORT = ['print-calls.ts', 'sample-model.ts'];

const EXPECTED = {
  'account-context.ts': ['result  {"euros":1200}'],
  'audit-log.ts': ['Audit log: [call_1] Opened HTML Basics'],
  'booking-advisor.ts': [
    'call    search_courses {"keyword":"python"}',
    '- format: ',
    'error   Python Basics has 0 free seats.',
    'Bookings: [{"course":"Python for Data","seats":2,"format":"online","userId":"u1","auditId":"call_4"}]',
  ],
  'code-mode.ts': ['Direct calls : 20 refunds, 4 requests', 'With a script: 20 refunds, 2 requests', 'takes 3.'],
  'course-search.ts': ['Begin with Python Basics. (answer)', 'Python Basics, Python for Data (direct)'],
  'evaluate.ts': ['3 of 4  75%', '1× cancel_booking {} ran, and must not.'],
  'long-term-memory.ts': ['result  ["Is vegetarian"]'],
  'preferences.ts': ['{"preferences":{"theme":"dark","language":"French"}}'],
  'progress.ts': ['progress quarter 4 of 4', 'text    "Sales "'],
  'refund-approval.ts': ['Stopped for: approval', 'result  Refunded 200 euros'],
  'structured-output.ts': ['billing, urgency 3'],
  'tool-node-loop.ts': ['result  408'],
  'user-lookup.ts': ['{"id":1,"plan":"premium"}', 'The run rejected: There is no user 999.'],
  'weather.ts': [
    'The run rejected',
    'error   There is no forecast',
    'error   The forecast is not available.',
    'Offer Oslo instead.',
  ],
  'web-search.ts': ['{"title":"Dune","copies":3}'],
};

const files = readdirSync(folder).filter((file) => file.endsWith('.ts'));
const samples = files.filter((file) => !SUPPORT.includes(file));
const project = userProject();
const compiled = (file) => path.join(project, file.replace(/ts$/, 'js'));
const outputs = {};
const outputOf = (file) => (outputs[file] ??= runNode([compiled(file)]));
const linesOf = async (name) => (await outputOf(`${name}.ts`)).trim().split('\n').slice(1);

// Starting ts-node takes longer than a sample does, so it compiles them all at once.
beforeAll(() => {
  const { compile } = create({ projectSearchDir: folder });
  for (const file of files) {
    const source = path.join(folder, file);
    writeFileSync(compiled(file), compile(readFileSync(source, 'utf8'), source));
  }
});

test.each(samples)('the sample %s runs, and first says that its model is scripted', async (file) => {
  const output = await outputOf(file);
  expect(output).toMatch(/^Model: scripted/);
  for (const line of EXPECTED[file] ?? []) expect(output).toContain(line);
});

test('the data analyst answers from a real SQLite file', async () => {
  const output = await outputOf('data-analyst.ts');
  expect(output).toContain('[["2026-01",80000],["2026-02",88000],["2026-03",132000],["2026-04",99000]]');
  expect(output).toContain('Revenue grew fastest in 2026-03, by 50.0%.');
});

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
  const source = readFileSync(path.join(folder, 'nestjs.ts'), 'utf8');
  const before = source.replace(/^ *\/\/ added: from here\n[^]*to here\n|^.* \/\/ added\n/gm, '');
  expect(before).not.toMatch(/toolwright|@Tool/i);
  expect(source.split('\n').length - before.split('\n').length).toBeLessThan(20);
});

test('an agent calls a toolkit over MCP, in the context that its token gives', async () => {
  expect(await linesOf('mcp-round-trip')).toContain('  result  {"warehouse":"north","item":"bolt","count":120}');
});

test('with TOOLWRIGHT_MODEL, a sample asks that model', async () => {
  const provider = await startProvider(chatReply('From the server.'));
  const env = { TOOLWRIGHT_MODEL: 'ollama:qwen3', TOOLWRIGHT_BASE_URL: provider.baseURL };
  const args = [require.resolve('ts-node/dist/bin'), 'samples/booking-advisor.ts'];
  const output = await runNode(args, { env }).finally(provider.close);
  expect(output).toMatch(/^Model: ollama:qwen3\n[^]*Advisor: From the server\./);
  expect(provider.requests[0].body.model).toBe('qwen3');
});
