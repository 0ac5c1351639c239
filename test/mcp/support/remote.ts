import { InMemoryTransport } from '@modelcontextprotocol/server';
import { scanToolkits } from 'toolwright';
import { connectMcp } from 'toolwright/mcp';
import { closing } from './closing';

export const listed = (name, more = {}) => ({ name, description: 'Remote.', inputSchema: { type: 'object' }, ...more });
export const text = (value) => ({ type: 'text', text: value });

export async function connected(options) {
  const connection = closing(await connectMcp(options));
  const tools = scanToolkits(connection.toolkits);
  const names = tools.definitions().map(({ name }) => name);
  return { ...connection, tools, names, call: (name, args?, more?) => tools.call({ name, args }, more) };
}

/** A server that speaks JSON-RPC by hand, so that it can say what the SDK would not let it. */
export async function rawServer(answer) {
  const [ours, transport] = InMemoryTransport.createLinkedPair();
  const hello = { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } };
  ours.onmessage = ({ id, method, params }: any) => {
    if (id === undefined) return;
    const result = method === 'initialize' ? hello : answer(method, params);
    void ours.send({ jsonrpc: '2.0', id, ...(result.error ? result : { result }) });
  };
  await ours.start();
  return transport;
}

export const offering = (tools, onCall: any = ({ name }) => ({ content: [text(name)] })) =>
  rawServer((method, params) => (method === 'tools/list' ? { tools } : onCall(params)));
