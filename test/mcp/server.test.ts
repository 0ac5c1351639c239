import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, fromJsonSchema, InMemoryTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Exclude } from 'class-transformer';
import { IsNumber, IsOptional, IsString } from 'class-validator';
import { createAgent, InMemoryStore, ToolException, toolResult } from 'toolwright';
import { createMcpServer, mcpBlock, serveHttp } from 'toolwright/mcp';
import { scriptedModel } from 'toolwright/testing';
import { z } from 'zod';
import { gate, never, tool } from '../support/script';
import { closing } from './support/closing';
import { byHeader, Courses } from './support/courses';
import { PIXEL } from './support/pixel';

const textIn = (result) => result.content.map((block) => block.text).join('\n');
const call = (client, name, args = {}, options = {}) => client.callTool({ name, arguments: args }, options);

describe.each([
  ['2025', 'legacy'],
  ['2026', { pin: '2026-07-28' }],
])('with the official client, on the %s protocol', (_, mode: any) => {
  async function connect(transport, answer?) {
    const capabilities = answer ? { elicitation: {} } : {};
    const client = closing(new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode }, capabilities }));
    if (answer) client.setRequestHandler('elicitation/create', ({ params }) => answer(params));
    await client.connect(transport);
    return client;
  }
  const over = (url, user = 'u1') =>
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { 'x-user': user } } });
  const urlOf = async (options) => closing(await serveHttp({ context: byHeader, ...options })).url;
  const served = async (options, answer?) => connect(over(await urlOf(options)), answer);
  const yes = () => ({ action: 'accept', content: { approve: true } });

  test('a toolkit is listed and called over HTTP, with its arguments repaired and validated', async () => {
    const client = await served({ toolkits: [Courses] });
    expect((await client.listTools()).tools).toMatchObject([
      {
        name: 'book',
        description: 'Book seats.',
        inputSchema: { type: 'object', properties: { seats: { type: 'number' } }, required: ['seats'] },
        annotations: { idempotentHint: true },
      },
    ]);
    expect(textIn(await call(client, 'book', { seats: '2' }))).toBe('{"seats":2,"userId":"u1"}');
    const refused = await call(client, 'book', { seats: 1, userId: 'u2' });
    expect(refused.isError).toBe(true);
    expect(textIn(refused)).toMatch(/^Invalid arguments/);
  });

  test("a toolkit is listed and called over stdio, and a tool's own output stays off the wire", async () => {
    const args = [join(__dirname, 'support/stdio-server.cjs')];
    const transport = new StdioClientTransport({ command: process.execPath, args, stderr: 'pipe' });
    let log = '';
    transport.stderr.on('data', (chunk) => (log += chunk));
    const client = await connect(transport, yes);
    expect((await client.listTools()).tools[0].name).toBe('chatter');
    expect(textIn(await call(client, 'chatter'))).toBe('u1');
    expect(textIn(await call(client, 'guarded'))).toBe('ran');
    while (!log.includes('a line for the log\nhalf a line')) await once(transport.stderr, 'data');
  });

  test('readOnly and a title become annotations, and other tools claim nothing', async () => {
    const toolkits = [tool('look', () => 1, { readOnly: true, title: 'Look it up' }), tool('pay', () => 1)];
    const [look, pay] = (await (await served({ toolkits })).listTools()).tools;
    expect(look.title).toBe('Look it up');
    expect(look.annotations).toEqual({
      title: 'Look it up',
      readOnlyHint: true,
      destructiveHint: false,
      idempotentHint: true,
    });
    expect([pay.annotations, pay.outputSchema]).toEqual([undefined, undefined]);
  });

  test('returns gives an output schema, and structured content that the client accepts', async () => {
    class Order {
      @IsNumber() total: any;
      @IsOptional() @IsString() note: string;
      @Exclude() margin: string;
    }
    const order = Object.assign(new Order(), { total: '12.5', note: null, margin: 'hunter2', extra: 1 });
    const client = await served({
      toolkits: [
        tool('one', () => order, { returns: () => Order }),
        tool('list', () => [order], { returns: () => [Order] }),
        tool('word', () => '12', { returns: () => String }),
        tool('written', () => '{"total":1}', { returns: () => Order }),
        tool('full', () => Promise.reject(new ToolException('Full.')), { returns: () => Order, handleToolError: true }),
      ],
    });
    const { tools } = await client.listTools();
    expect(tools[0].outputSchema).toMatchObject({ properties: { total: { type: 'number' } } });
    const results = await Promise.all(tools.map(({ name }) => call(client, name)));
    const wrapped = (result) => (mode === 'legacy' ? { result } : result);
    const sent = { total: 12.5, extra: 1 };
    expect(results.map((result) => result.structuredContent)).toEqual([
      sent,
      wrapped([sent]),
      wrapped('12'),
      { total: 1 },
      undefined,
    ]);
    expect(JSON.stringify([tools, results])).not.toMatch(/margin|hunter2/);
  });

  test.each([undefined, false])(
    'an unknown or external tool is a protocol error, under handleToolErrors: %p',
    async (handleToolErrors) => {
      const client = await served({ toolkits: [tool('ask', () => 1, { external: true })], handleToolErrors });
      expect((await client.listTools()).tools).toEqual([]);
      for (const name of ['absent', 'ask']) await expect(call(client, name)).rejects.toMatchObject({ code: -32602 });
    },
  );

  test('a tool gets the HTTP request of its own call, which is the one that context saw', async () => {
    const seen = [];
    const context = ({ request }) => (seen.push(request), {});
    const client = await served({
      context,
      toolkits: [tool('same', (_, { request }) => seen.includes(request) && request !== seen[0] && request.method)],
    });
    expect([textIn(await call(client, 'same')), textIn(await call(client, 'same'))]).toEqual(['POST', 'POST']);
  });

  test('enabled and authorize hold for each caller, and the context is built once for a request', async () => {
    const run = jest.fn(() => 'ran');
    const context = jest.fn(byHeader);
    const enabled = (runtime) => runtime.context.userId === 'admin';
    const url = await urlOf({ toolkits: [tool('purge', run, { enabled, authorize: ({ id }) => id === 1 })], context });
    const [admin, guest] = [await connect(over(url, 'admin')), await connect(over(url, 'guest'))];
    expect((await admin.listTools()).tools).toHaveLength(1);
    expect((await guest.listTools()).tools).toEqual([]);
    await expect(call(guest, 'purge', { id: 1 })).rejects.toMatchObject({ code: -32602 });
    expect(textIn(await call(admin, 'purge', { id: 2 }))).toMatch(/not authorized/);
    expect(run).not.toHaveBeenCalled();
    context.mockClear();
    expect(textIn(await call(admin, 'purge', { id: 1 }))).toBe('ran');
    expect(context).toHaveBeenCalledTimes(1);
  });

  test("an agent's registry brings its store and scope", async () => {
    const { tools } = createAgent({
      model: scriptedModel([]),
      store: new InMemoryStore(),
      scope: ({ userId }) => [userId],
      toolkits: [
        tool('put', ({ text }, { store }) => store.put(['notes'], 'a', { text })),
        tool('get', async (_, { store }) => (await store.get(['notes'], 'a'))?.value.text ?? 'nothing'),
      ],
    });
    const url = await urlOf({ toolkits: tools });
    const [one, other] = [await connect(over(url, 'u1')), await connect(over(url, 'u2'))];
    await call(one, 'put', { text: 'mine' });
    expect([textIn(await call(one, 'get')), textIn(await call(other, 'get'))]).toEqual(['mine', 'nothing']);
  });

  test('artifacts and unhandled errors stay on the server, and handled ones reach the client', async () => {
    const error = new Error('password=hunter2');
    const fail = () => Promise.reject(error);
    const onError = jest.fn();
    const client = await served({
      onError,
      toolkits: [
        tool('rows', () => toolResult({ content: '1 row', artifact: 'hunter2' })),
        tool('broken', fail),
        tool('full', () => Promise.reject(new ToolException('The course is full.')), { handleToolError: true }),
        tool('hidden', () => '', { enabled: fail }),
      ],
    });
    const answers = await Promise.all([
      ...['rows', 'broken', 'full'].map((name) => call(client, name)),
      client.listTools().catch(String),
    ]);
    expect(answers.slice(0, 3).map((answer) => [textIn(answer), answer.isError])).toEqual([
      ['1 row', false],
      ['The tool failed with an internal error.', true],
      ['The course is full.', true],
    ]);
    expect(JSON.stringify(answers)).not.toContain('hunter2');
    expect(onError.mock.calls).toEqual([[error], [error]]);
  });

  test('time-outs and locks hold', async () => {
    const log = [];
    const work = async () => (log.push('in'), await sleep(20), log.push('out'));
    const client = await served({
      toolkits: [tool('slow', never, { timeoutMs: 20 }), tool('locked', work, { lock: () => 'mcp' })],
    });
    expect(textIn(await call(client, 'slow'))).toMatch(/timed out after 20 ms/);
    await Promise.all([call(client, 'locked'), call(client, 'locked')]);
    expect(log).toEqual(['in', 'out', 'in', 'out']);
  });

  test('progress reaches the client with a rising number, and cancelling fires the signal', async () => {
    class Account {
      name = 'main';
      @Exclude() password = 'hunter2';
    }
    const [heard, aborted] = [gate(), gate()];
    const work = (_, { streamWriter, signal }) => {
      ['Starting', new Account(), { progress: 5, total: 9 }, 3].forEach(streamWriter);
      signal.addEventListener('abort', aborted.open);
      return never();
    };
    const client = await served({ toolkits: [tool('work', work)] });
    const controller = new AbortController();
    const reports = [];
    const onprogress = (report) => reports.push(report) === 4 && heard.open();
    const pending = call(client, 'work', {}, { onprogress, signal: controller.signal });
    await heard.opened;
    expect(reports).toEqual([
      { progress: 0, message: 'Starting' },
      { progress: 1, message: '{"name":"main"}' },
      { progress: 5, total: 9 },
      { progress: 5.000001 },
    ]);
    controller.abort();
    await expect(pending).rejects.toThrow();
    await aborted.opened;
  });

  test('images and blocks of MCP carry over', async () => {
    const audio = { type: 'audio', data: 'UklGRg==', mimeType: 'audio/wav' } as const;
    const content = [
      { type: 'image', url: `data:image/png;base64,${PIXEL}` },
      { type: 'image', url: 'https://example.com/a.png' },
      mcpBlock(audio),
      { type: 'file', mediaType: 'application/pdf', url: 'data:application/pdf;base64,JVBERg==', filename: 'a b.pdf' },
    ];
    const client = await served({ toolkits: [tool('show', () => toolResult({ content }))] });
    expect((await call(client, 'show')).content).toEqual([
      { type: 'image', data: PIXEL, mimeType: 'image/png' },
      { type: 'resource_link', uri: 'https://example.com/a.png', name: 'image' },
      audio,
      { type: 'resource', resource: { uri: 'attachment:a%20b.pdf', mimeType: 'application/pdf', blob: 'JVBERg==' } },
    ]);
  });

  const count = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
  const tree = { type: 'object', properties: { children: { type: 'array', items: { $ref: '#' } } } };
  test.each<[string, any, unknown, unknown]>([
    ['a wrong type', count, { count: 1 }, { count: 'many' }],
    ['a missing key', count, { count: 1 }, {}],
    ['null', count, { count: 1 }, null],
    ['text', count, { count: 1 }, 'Sold out.'],
    ['a key too many', { ...count, additionalProperties: false }, { count: 1 }, { count: 1, more: 2 }],
    ['a zod schema', z.object({ id: z.uuid() }), { id: randomUUID() }, { id: 'a' }],
    ['a default that zod would fill in', z.object({ a: z.string().default('b') }), { a: 'c' }, {}],
    [
      'an address that only zod takes',
      z.object({ a: z.url() }),
      { a: 'https://a.example' },
      { a: 'https://a.example/ b' },
    ],
    ['a price', z.object({ euros: z.number().multipleOf(0.01) }), { euros: 19.99 }, { euros: 'free' }],
    ['a list', { type: 'array', items: { $ref: '#/$defs/count' }, $defs: { count } }, [{ count: 1 }], [{}]],
    ['a union', { anyOf: [count, { type: 'array', items: { $ref: '#/anyOf/0' } }] }, [{ count: 1 }], [5]],
    ['a tree', tree, { children: [{ children: [] }] }, { children: [5] }],
  ])('a result that differs from returns reaches the client as a success: %s', async (_, returns, right, wrong) => {
    const onError = jest.fn();
    const toolkits = [tool('right', () => right, { returns }), tool('wrong', () => wrong, { returns })];
    const client = await served({ toolkits, onError });
    const { tools } = await client.listTools();
    const isWrapped = mode === 'legacy' && Array.isArray(right);
    const sent = (result) => (isWrapped ? { result } : result);

    expect((await call(client, 'right')).structuredContent).toEqual(sent(right));
    expect(onError).not.toHaveBeenCalled();
    const result = await call(client, 'wrong');
    expect([result.isError, result.structuredContent]).toEqual([false, sent({ _unchecked: wrong })]);
    expect(textIn(result)).toBe(typeof wrong === 'string' ? wrong : JSON.stringify(wrong));
    expect(onError.mock.calls).toMatchObject([[{ message: expect.stringContaining('differs from its `returns`') }]]);
    // Without the mark, the schema still says what `returns` does.
    expect((await fromJsonSchema(tools[1].outputSchema)['~standard'].validate(sent(wrong))).issues).toHaveLength(1);
  });

  test.each([
    ['the server has not opted in', false, yes, /needs approval/],
    ['the client cannot ask', true, undefined, /needs approval/],
    ['the user declines', true, () => ({ action: 'decline' }), /denied/],
    ['the user says no', true, () => ({ action: 'accept', content: { approve: false } }), /denied/],
  ])('a call that needs approval does not run when %s', async (_, elicitApproval, answer, text) => {
    const run = jest.fn();
    const client = await served({ toolkits: [tool('pay', run, { approval: true })], elicitApproval }, answer);
    expect(textIn(await call(client, 'pay'))).toMatch(text);
    expect(run).not.toHaveBeenCalled();
  });

  test('an approved call runs once, after the user has seen all of its arguments', async () => {
    const [run, answer] = [jest.fn(() => 'paid'), jest.fn(yes)];
    const client = await served({ toolkits: [tool('pay', run, { approval: true })], elicitApproval: true }, answer);
    expect(textIn(await call(client, 'pay', { to: 'a\u202eb' }))).toBe('paid');
    expect(answer.mock.calls).toMatchObject([
      [{ message: 'Run pay with these arguments?\n{\n  "to": "a\\u202eb"\n}' }],
    ]);
    expect(run).toHaveBeenCalledTimes(1);
  });
});

describe('on any transport', () => {
  async function connected(options) {
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    await createMcpServer(options).connect(ours);
    const client = closing(new Client({ name: 'test', version: '1' }));
    await client.connect(theirs);
    return client;
  }

  test('bad calls get their feedback even under handleToolErrors: false', async () => {
    const client = await connected({ toolkits: [Courses], context: { userId: 'u1' }, handleToolErrors: false });
    expect(textIn(await call(client, 'book'))).toMatch(/seats/);
  });

  test('a block that middleware has replaced does not come back', async () => {
    const content = [mcpBlock({ type: 'resource', resource: { uri: 'note:1', text: 'hunter2' } })];
    const wrapToolCall = async (_, next) => {
      const result = await next();
      return { ...result, content: result.content.map((part) => ({ ...part, text: 'redacted' })) };
    };
    const toolkits = [tool('read', () => toolResult({ content }))];
    const client = await connected({ toolkits, middleware: [{ wrapToolCall }] });
    expect((await call(client, 'read')).content).toEqual([{ type: 'text', text: 'redacted' }]);
  });

  test('structured content is what middleware left of the result', async () => {
    const wrapToolCall = async (_, next) => ({ ...(await next()), content: '{"card":"****"}' });
    const toolkits = [tool('read', () => ({ card: '4111' }), { returns: { type: 'object' } })];
    const client = await connected({ toolkits, middleware: [{ wrapToolCall }] });
    expect((await call(client, 'read')).structuredContent).toEqual({ card: '****' });
  });

  test('a mistake in returns shows at the start', () => {
    expect(() => createMcpServer({ toolkits: [tool('a', () => 1, { returns: { type: 'strng' } })] })).toThrow(
      /returns/,
    );
  });

  test('a flood of progress is thinned out', async () => {
    const flood = async (_, { streamWriter }) => (Array.from({ length: 5000 }, () => streamWriter('tick')), sleep(10));
    const onprogress = jest.fn();
    await call(await connected({ toolkits: [tool('flood', flood)] }), 'flood', {}, { onprogress });
    expect(onprogress.mock.calls.length).toBeGreaterThanOrEqual(100);
    expect(onprogress.mock.calls.length).toBeLessThan(2500);
  });

  test('the last report of a burst arrives while the tool works on', async () => {
    const arrived = gate();
    const burst = (_, { streamWriter }) => {
      for (let progress = 1; progress <= 500; progress++) streamWriter({ progress, total: 500 });
      return arrived.opened;
    };
    const onprogress = ({ progress }) => progress === 500 && arrived.open();
    const client = await connected({ toolkits: [tool('burst', burst)] });
    expect((await call(client, 'burst', {}, { onprogress })).isError).toBe(false);
  });

  test('an option that would have no effect is refused', () => {
    const { tools } = createAgent({ model: scriptedModel([]), toolkits: [Courses] });
    expect(() => createMcpServer({ toolkits: tools, scope: () => ['a'] })).toThrow(/"scope" does not apply/);
    expect(() => createMcpServer({ toolkits: [Courses], contxt: {} } as any)).toThrow(/no option "contxt"/);
  });
});
