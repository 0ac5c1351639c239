import { createMcpHandler, InMemoryTransport, Server } from '@modelcontextprotocol/server';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createAgent, InMemoryThreads, scanToolkits } from 'toolwright';
import { connectMcp } from 'toolwright/mcp';
import { scriptedModel } from 'toolwright/testing';
import { calls, tool } from '../support/script';
import { eventually } from '../toolkits/support/calling';
import { closing, listening } from './support/closing';
import { listed, text } from './support/remote';

/** A server of the official SDK whose tools answer with their own names. Calling `offer` replaces the others. */
function serverOf(state, announce) {
  const server = new Server({ name: 'a', version: '1' }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler('tools/list', (): any => {
    state.lists++;
    if (state.isDown) throw new Error('Down.');
    return { tools: ['offer', ...state.names].map((name) => listed(name)) };
  });
  server.setRequestHandler('tools/call', async ({ params }): Promise<any> => {
    if (params.name === 'offer') await announce(params.arguments.names);
    return { content: [text(params.name)] };
  });
  return server;
}

async function changing(names, options = {}) {
  const state = { names, lists: 0, isDown: false };
  const announce = (next) => ((state.names = next), server.sendToolListChanged());
  const server = serverOf(state, announce);
  const [ours, transport] = InMemoryTransport.createLinkedPair();
  await server.connect(ours);
  const errors = [];
  const onError = (error) => errors.push(error.message);
  const { toolkits } = closing(await connectMcp({ transport, onError, ...options }));
  const offer = (next) => scanToolkits(toolkits).call({ name: 'offer', args: { names: next } });
  return { toolkits, errors, state, offer, announce };
}

const namesIn = (tools) => tools.map(({ name }) => name);

/** A scripted model that notes the tools of each request. */
function watching(script, info = undefined) {
  const [inner, offered] = [scriptedModel(script), []];
  const generate = (request) => (offered.push(namesIn(request.tools)), inner.generate(request));
  return { model: { generate, info }, offered };
}

test('a running agent gets the tools that a call switched on, and loses those that went', async () => {
  const { toolkits } = await changing(['old']);
  const { model, offered } = watching([calls(['offer', { names: ['fresh'] }]), calls('fresh', 'old'), 'Done.']);
  const { messages } = await createAgent({ model, toolkits: [...toolkits, tool('local', () => 1)] }).invoke('Go');
  expect(offered.slice(0, 2)).toEqual([
    ['offer', 'old', 'local'],
    ['offer', 'local', 'fresh'],
  ]);
  expect(messages.slice(4, 6)).toMatchObject([
    { content: 'fresh' },
    { content: expect.stringMatching(/^Unknown tool/) },
  ]);
});

test.each([undefined, async (texts) => texts.map((one) => [Number(one.includes('weather')), 0.1])])(
  'tool search finds a new tool, and outlives a pinned one, with embed: %p',
  async (embed) => {
    const { toolkits, offer } = await changing(['old']);
    const { model, offered } = watching(['One.', 'Two.']);
    const agent = createAgent({ model, toolkits, toolSearch: { pinned: ['old'], limit: 1, embed } });
    await agent.invoke('weather');
    await offer(['weather']);
    await agent.invoke('weather');
    expect(offered[1]).toEqual(['search_tools', 'weather']);
  },
);

test('a script can call a tool that came later', async () => {
  const { toolkits } = await changing([]);
  const script = [
    calls(['offer', { names: ['fresh'] }]),
    calls(['run_code', { code: 'return await tools.fresh({});' }]),
    'Done.',
  ];
  const { messages } = await createAgent({ model: scriptedModel(script), toolkits, codeMode: true }).invoke('Go');
  expect(messages[4]).toMatchObject({ status: 'success', content: expect.stringMatching(/^fresh/) });
});

test('a new tool goes through filter and toolOptions', async () => {
  const toolOptions = ({ name }) => ({ approval: name === 'pay' });
  const { toolkits, offer } = await changing([], { filter: ({ name }) => name !== 'purge', toolOptions });
  const tools = scanToolkits(toolkits);
  await offer(['pay', 'purge']);
  expect(namesIn(tools.definitions())).toEqual(['offer', 'pay']);
  expect((await tools.call({ name: 'pay' })).content).toMatch(/needs approval/);
});

test("a new tool takes neither a local tool's name, nor a built-in one's, nor room that the model lacks", async () => {
  const { toolkits, offer, errors } = await changing([]);
  const { model } = watching([], { provider: 'small', model: 'a', maxTools: 4 });
  const { tools } = createAgent({ model, toolkits: [tool('local', () => 'ours'), ...toolkits] });
  await offer(['local', 'read_result', 'fits', 'excess']);
  expect(namesIn(tools.definitions())).toEqual(['local', 'offer', 'fits']);
  expect((await tools.call({ name: 'local' })).content).toBe('ours');
  expect(errors.join('\n')).toMatch(/"local" is the name of another[^]*"read_result" is[^]*no room for "excess"/);
});

test('a call that waits for approval still reaches the tool that it meant', async () => {
  const { toolkits, offer } = await changing(['a.b'], { toolOptions: ({ name }) => ({ approval: name !== 'offer' }) });
  const agent = createAgent({
    model: scriptedModel([calls('a_b'), 'Done.']),
    toolkits,
    threads: new InMemoryThreads(),
  });
  const { pending } = await agent.invoke('Go', { threadId: 't' });
  await offer(['a_b', 'a.b']);
  const { messages } = await agent.resume('t', { decisions: { [pending[0].id]: { approve: true } } });
  expect(messages.find(({ role }) => role === 'tool').content).toBe('a.b');
  expect(agent.tools.definitions()).toHaveLength(3);
});

test('a flood of announcements costs few readings, and a failed one keeps the old list', async () => {
  const { toolkits, state, announce, errors } = await changing([]);
  const tools = scanToolkits(toolkits);
  await Promise.all(Array.from({ length: 200 }, (_, index) => announce([`t${index}`])));
  await eventually(() => tools.has('t199'));
  expect(state.lists).toBeLessThan(5);
  state.isDown = true;
  await announce([]);
  await eventually(() => errors.length > 0);
  expect([errors[0], tools.has('t199')]).toEqual([expect.stringContaining('Could not get the tools'), true]);
});

test('a new connection reads the list again', async () => {
  const state = { names: ['old'], lists: 0 };
  const listener = toNodeHandler(closing(createMcpHandler(() => serverOf(state, () => {}))));
  let [sessions, hasForgotten] = [0, false];
  const url = await listening((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    if (!request.headers['mcp-session-id']) response.setHeader('mcp-session-id', String(++sessions));
    else if (hasForgotten && request.headers['mcp-session-id'] === '1') return response.writeHead(404).end();
    return listener(request, response);
  });
  const tools = scanToolkits(
    closing(await connectMcp({ url, clientOptions: { versionNegotiation: { mode: 'legacy' } } })).toolkits,
  );
  [state.names, hasForgotten] = [['old', 'fresh'], true];
  await tools.call({ name: 'old' });
  expect([tools.has('fresh'), sessions]).toEqual([true, 2]);
});

test('on the 2026 revision, changes are followed, also after their stream was cut', async () => {
  const state = { names: [], lists: 0 };
  const announce = (next) => ((state.names = next), handler.notify.toolsChanged());
  const handler = closing(createMcpHandler(() => serverOf(state, announce)));
  const [listener, streams] = [toNodeHandler(handler), []];
  const url = await listening((request, response) => {
    if (request.headers['mcp-method'] === 'subscriptions/listen') streams.push(response);
    return listener(request, response);
  });
  const tools = scanToolkits(closing(await connectMcp({ url })).toolkits);
  announce(['first']);
  await eventually(() => tools.has('first'));
  streams[0].destroy();
  state.names = ['missed'];
  await eventually(async () => (await tools.call({ name: 'first' }), tools.has('missed')));
  announce(['last']);
  await eventually(() => tools.has('last'));
});
