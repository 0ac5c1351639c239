import type { Client, StandardSchemaV1 } from '@modelcontextprotocol/client';
import type { McpTool } from './options';

const MAX_PAGES = 1000;

type Page = { tools?: unknown; nextCursor?: unknown };

/** The SDK's own check refuses the whole list for one malformed tool. We check each tool by itself instead. */
const UNCHECKED: StandardSchemaV1<unknown, Page> = {
  '~standard': { version: 1, vendor: 'toolwright', validate: (value) => ({ value: Object(value) }) },
};

/** Every page of a server's tools. Of each tool, only the name is known to be sound. */
export async function listTools(client: Client): Promise<McpTool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, McpTool>();
  let params: { cursor?: string } = {};
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const { tools: listed, nextCursor } = await client.request({ method: 'tools/list', params }, UNCHECKED);
    if (!Array.isArray(listed)) throw new Error('Its answer holds no list of tools.');
    for (const tool of listed) if (typeof tool?.name === 'string' && tool.name !== '') tools.set(tool.name, tool);
    if (typeof nextCursor !== 'string' || nextCursor === '') return [...tools.values()];
    params = { cursor: nextCursor };
  }
  throw new Error(`Its list of tools goes on past ${MAX_PAGES} pages.`);
}
