import { join } from 'node:path';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { connectMcp, createMcpHandler, serveHttp } from 'toolwright/mcp';
import { localNames } from '../../src/mcp/client/tool-names';
import { runNode } from '../interop/run-node';
import { gate, never, rejection, tool } from '../support/script';
import { closing, listening } from './support/closing';
import { connected, listed, offering, rawServer, text } from './support/remote';

const STDIO = { command: process.execPath, args: [join(__dirname, 'support/stdio-server.cjs')] };

describe('the list of tools', () => {
  test('is read to its last page, and an endless one is refused', async () => {
    const pages = (last) =>
      rawServer((_, { cursor = '0' }) => ({
        tools: [listed(`t${cursor}`)],
        ...(Number(cursor) < last && { nextCursor: String(Number(cursor) + 1) }),
      }));
    expect((await connected({ transport: await pages(2) })).names).toEqual(['t0', 't1', 't2']);
    await expect(connectMcp({ transport: await pages(Infinity) })).rejects.toThrow(/past 1000 pages/);
  });

  test('is filtered by names or by a test, and a name that is not there is an error', async () => {
    const tools = [listed('read', { annotations: { readOnlyHint: true } }), listed('write')];
    const namesUnder = async (filter) => (await connected({ transport: await offering(tools), filter })).names;
    expect(await namesUnder(['write'])).toEqual(['write']);
    expect(await namesUnder(({ annotations }) => annotations?.readOnlyHint)).toEqual(['read']);
    expect(await namesUnder(async ({ name }) => name === 'read')).toEqual(['read']);
    await expect(namesUnder(['reed'])).rejects.toThrow('Pick from ["read","write"]');
  });

  test('loses only the tools that cannot be called, and says which', async () => {
    const onError = jest.fn();
    const transport = await offering([
      listed('list', { inputSchema: { type: 'array' } }),
      listed('task', { execution: { taskSupport: 'required' } }),
      listed('word', { inputSchema: 'object', execution: { taskSupport: 'optional' } }),
      { name: 'bare' },
      listed('odd_output', { outputSchema: { type: 'object', required: ['absent'] } }),
      null,
    ]);
    const { tools, names, skipped, call } = await connected({ transport, onError });
    expect(names).toEqual(['word', 'bare', 'odd_output']);
    expect(skipped.map(({ name }) => name)).toEqual(['list', 'task']);
    expect(onError.mock.calls[1][0].message).toMatch(/"task" .* was skipped: it runs only as an MCP task.*filter/);
    expect(tools.get('bare').description).toBe('The tool bare.');
    for (const name of names) expect(await call(name)).toMatchObject({ status: 'success', content: name });
  });

  test('gets names that providers accept, each of which reaches its own tool', async () => {
    const remote = ['a.b', 'a/b', 'a_b', 'get.user', '1st', '天气', '温度', `${'x'.repeat(70)}1`, `${'x'.repeat(70)}2`];
    const { names, call } = await connected({ transport: await offering(remote.map((name) => listed(name))) });
    expect(names.slice(2, 5)).toEqual(['a_b', 'get_user', '_1st']);
    expect(await Promise.all(names.map(async (name) => (await call(name)).content))).toEqual(remote);
  });

  test('never maps two names to one, in whatever order they come', () => {
    const name = fc.oneof(fc.stringMatching(/^[a1._-]{1,3}$/), fc.string({ minLength: 1, maxLength: 80, size: 'max' }));
    const property = fc.property(
      fc.uniqueArray(name, { size: 'medium' }),
      fc.stringMatching(/^[p1.]{0,2}$/),
      (remote, prefix) => {
        const names = localNames(remote, prefix);
        expect(new Set(names.values()).size).toBe(remote.length);
        for (const local of names.values()) expect(local).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
        expect(localNames(remote.toReversed(), prefix)).toEqual(names);
      },
    );
    fc.assert(property, { seed: 5 });
  });
});

describe('a call', () => {
  test.each([
    ['an error', { isError: true, content: [text('No such city.')] }, { status: 'error', content: 'No such city.' }],
    ['a protocol error', { error: { code: -32602, message: 'Bad city.' } }, { status: 'error', content: 'Bad city.' }],
    ['data alone', { content: [], structuredContent: { a: 1 } }, { content: '{"a":1}', artifact: { a: 1 } }],
    ['nothing', { content: [] }, { status: 'success', content: 'Done.' }],
    [
      'what a model cannot take',
      {
        content: [
          { type: 'image', data: 'AAAA', mimeType: 'image/svg+xml' },
          { type: 'resource', resource: { uri: 'note:1', text: 'Hi.' } },
          { type: 'resource_link', uri: 'note:2', name: 'Next' },
        ],
      },
      { content: ['[The image (image/svg+xml, 3 bytes) cannot be shown.]', 'note:1:\nHi.', 'Next: note:2'].map(text) },
    ],
  ])('that gives %s becomes a result for the model', async (_, answer, expected) => {
    const { call } = await connected({ transport: await offering([listed('ask')], () => answer) });
    expect(await call('ask')).toMatchObject(expected);
  });

  test('is validated and approved before it is sent', async () => {
    const onCall = jest.fn(() => ({ content: [] }));
    const inputSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
    const transport = await offering([listed('pay', { inputSchema })], onCall);
    const { call } = await connected({ transport, toolOptions: () => ({ approval: true }) });
    expect((await call('pay', { n: 'many' })).content).toMatch(/^Invalid arguments/);
    expect((await call('pay', { n: 1 })).content).toMatch(/needs approval/);
    await call('pay', { n: '2' }, { approve: () => true });
    expect(onCall.mock.calls).toMatchObject([[{ name: 'pay', arguments: { n: 2 } }]]);
  });

  test('needs the approval that an async toolOptions asks for, which must give an object', async () => {
    const under = async (toolOptions) => connected({ transport: await offering([listed('pay')]), toolOptions });
    const { call } = await under(async () => ({ approval: true }));
    expect((await call('pay')).content).toMatch(/needs approval/);
    await expect(under(() => true)).rejects.toThrow('toolOptions must give an object');
  });

  test.each(['auto', 'legacy'])('carries progress in and an abort out, with %s negotiation', async (mode) => {
    const [heard, aborted] = [gate(), gate()];
    const work = (_, { streamWriter, signal }) => {
      signal.addEventListener('abort', aborted.open);
      streamWriter({ progress: 1, total: 2, message: 'Half' });
      return never();
    };
    const { url } = closing(await serveHttp({ toolkits: [tool('work', work)] }));
    const { call } = await connected({ url, clientOptions: { versionNegotiation: { mode } } });
    const controller = new AbortController();
    const callbacks = [(event) => event.type === 'progress' && heard.open(event.data)];
    const failure = rejection(call('work', {}, { callbacks, signal: controller.signal }));
    expect(await heard.opened).toEqual({ progress: 1, total: 2, message: 'Half' });
    controller.abort('enough');
    expect(await failure).toBe('enough');
    await aborted.opened;
  });
});

describe('the connection', () => {
  test('gives a child the variables that are passed, and none of our secrets', async () => {
    const script = `require('toolwright/mcp').connectMcp(${JSON.stringify({ ...STDIO, env: { GIVEN: 'yes' } })})
      .then(async ({ toolkits, close }) => {
        console.log(await require('toolwright').scanToolkits(toolkits).get('environment').call({}).then((m) => m.content));
        await close();
      })`;
    const environment = JSON.parse(await runNode('-e', `process.env.OPENAI_API_KEY = 'made-up'; ${script}`));
    expect(environment).toMatchObject({ GIVEN: 'yes', PATH: process.env.PATH });
    expect(environment).not.toHaveProperty('OPENAI_API_KEY');
  });

  test('starts a child again after it died, and ends it on close', async () => {
    const onError = jest.fn();
    const { call, close } = await connected({ ...STDIO, onError });
    expect(await call('crash')).toMatchObject({
      status: 'error',
      outcome: 'unknown',
      content: expect.stringMatching(/outcome is unknown/),
    });
    expect(onError).toHaveBeenCalledTimes(1);
    const pid = Number((await call('pid')).content);
    expect(process.kill(pid, 0)).toBe(true);
    await close();
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
    await expect(call('pid')).rejects.toThrow(/was closed/);
  });

  test('keeps an outcome unknown when onError throws', async () => {
    const printed = jest.spyOn(console, 'error').mockImplementation(() => {});
    closing({ close: () => printed.mockRestore() });
    const error = new Error('The log is full.');
    const onError = () => {
      throw error;
    };
    const { call } = await connected({ ...STDIO, onError });
    expect(await call('crash')).toMatchObject({ status: 'error', outcome: 'unknown' });
    expect(printed).toHaveBeenCalledWith(error);
  });

  test('quotes no password or header that cannot be sent', async () => {
    const url = await listening((_, response) => response.end());
    for (const options of [{ url: url.replace('//', '//me:hunter2@') }, { url, headers: { key: 'hunter2\nx' } }]) {
      const error = await rejection(connectMcp(options));
      expect(error.name).toBe('UsageError');
      expect(inspect(error)).not.toContain('hunter2');
    }
  });

  test('opens a new session when the server has forgotten the old one, and runs each call once', async () => {
    const run = jest.fn(() => 'ran');
    const handler = closing(createMcpHandler({ toolkits: [tool('work', run)] }));
    const url = await listening(handler);
    const { call } = await connected({ url, clientOptions: { versionNegotiation: { mode: 'legacy' } } });
    await handler.close();
    expect(await Promise.all([call('work'), call('work')])).toMatchObject([{ content: 'ran' }, { content: 'ran' }]);
    expect(run).toHaveBeenCalledTimes(2);
  });

  test.each([
    [502, /outcome is unknown/],
    [499, /outcome is unknown/],
    [401, /not run.*401/],
    [429, /not run.*429/],
  ])('tells the model what status %i means, without the page', async (status, meaning) => {
    const handler = closing(createMcpHandler({ toolkits: [tool('work', () => 'ran')] }));
    let isDown = false;
    const url = await listening((request, response) =>
      isDown ? response.writeHead(status).end('upstream db-7 is down') : handler(request, response),
    );
    const onError = jest.fn();
    const { call } = await connected({ url, onError });
    isDown = true;
    const { content } = await call('work');
    expect(content).toMatch(meaning);
    expect(content).not.toContain('db-7');
    expect(onError.mock.calls[0][0].message).toContain('db-7');
  });

  test.each(['auto', 'legacy'])('fails a call when its server goes away, with %s negotiation', async (mode) => {
    const [heard, onError] = [gate(), jest.fn()];
    const work = tool('work', (_, { streamWriter }) => (streamWriter('Started'), never()));
    const server = closing(await serveHttp({ toolkits: [work] }));
    const { call } = await connected({ url: server.url, onError, clientOptions: { versionNegotiation: { mode } } });
    const pending = call('work', {}, { callbacks: [(event) => event.type === 'progress' && heard.open()] });
    await heard.opened;
    await server.close();
    expect((await pending).content).toMatch(/outcome is unknown/);
    expect(onError).toHaveBeenCalledTimes(1);
  });

  test.each([400, 404, 405])('names the older SSE transport when a POST gets status %i', async (status) => {
    const url = await listening((_, response) => response.writeHead(status).end());
    await expect(connectMcp({ url })).rejects.toThrow(/older HTTP\+SSE transport: pass transport/);
  });

  test.each(['auto', 'legacy'])("has the server's instructions, with %s negotiation", async (mode) => {
    const { url } = closing(await serveHttp({ toolkits: [], instructions: 'Count first.' }));
    expect((await connected({ url, clientOptions: { versionNegotiation: { mode } } })).instructions).toBe(
      'Count first.',
    );
  });

  test('does not take its headers along a redirect to another origin', async () => {
    const keys = [];
    const location = await listening((request, response) => (keys.push(request.headers['x-api-key']), response.end()));
    const url = await listening((_, response) => response.writeHead(307, { location }).end());
    await expect(connectMcp({ url, headers: { 'x-api-key': 'made-up' } })).rejects.toThrow(/Could not get the tools/);
    expect(keys).not.toContain('made-up');
  });

  test.each([
    [{ command: join(__dirname, 'absent') }, /Could not get the tools of the MCP server ".*absent".*ENOENT/],
    [{}, /exactly one of/],
    [{ url: 'localhost:3000' }, /whole address/],
    [{ ...STDIO, only: ['pid'] }, /no option "only"/],
    [{ ...STDIO, filter: '' }, /filter must be a list/],
    [{ ...STDIO, toolOptions: { approval: true } }, /toolOptions must be a function/],
  ])('names what is wrong with %j', async (options: any, message) => {
    await expect(connectMcp(options)).rejects.toThrow(message);
  });
});
