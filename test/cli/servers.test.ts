import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { project, SHOP } from './project';

const { start } = project({
  'shop.js': SHOP,
  'agent.js': `require('toolwright').registerAgent({ model: 'openai:m', toolkits: require('./shop').tools });`,
});
const clientInfo = { name: 'test', version: '1' };

test('mcp writes nothing but the protocol on standard output, and ends with its input', async () => {
  const { child, line, closed } = start('mcp', 'agent.js');
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
  expect(JSON.parse(await line())).toMatchObject({ id: 1, result: { capabilities: { tools: {} } } });
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/call', params: { name: 'double', arguments: { amount: 4 } } });
  expect(JSON.parse(await line())).toMatchObject({ id: 2, result: { content: [{ text: '8' }] } });
  child.stdin.end();
  expect([await line(), await closed]).toEqual([undefined, [0, null]]);
});

test('mcp --http serves with the context given, until it is stopped', async () => {
  const { child, line, closed } = start('mcp', 'shop.js', '--http', '--context', '{"userId":"u1"}');
  const client = new Client(clientInfo);
  await client.connect(new StreamableHTTPClientTransport(new URL(await line())));
  expect(await client.callTool({ name: 'whoami' })).toMatchObject({ content: [{ text: 'u1' }] });
  await client.close();
  child.kill('SIGTERM');
  expect(await closed).toEqual([0, null]);
});

test('inspect prints the address of its page, with no key, and stops on Ctrl-C', async () => {
  const { child, line, closed } = start('inspect', 'agent.js');
  const url = await line();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=/);
  expect(await (await fetch(url)).text()).toContain('<html');
  child.kill('SIGINT');
  expect(await closed).toEqual([0, null]);
});

test('a server does not outlive a command that is killed', async () => {
  const { child, line, closed } = start('inspect', 'shop.js');
  const url = await line();
  child.kill('SIGKILL');
  await closed;
  await expect(fetch(url)).rejects.toThrow('fetch failed');
});
