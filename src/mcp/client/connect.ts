import { checkedOptions } from './options';
import type { ConnectMcpOptions } from './options';
import { RemoteTools } from './remote-tools';

export interface McpConnection {
  /** The server's tools as they come and go, to list beside local ones: `toolkits: [Courses, ...files.toolkits]`. */
  readonly toolkits: readonly object[];
  /** What the server says about using its tools. No model gets it unless you put it in the system prompt. */
  readonly instructions: string | undefined;
  /** The tools that are left out because they cannot be called, by the server's names for them. */
  readonly skipped: readonly { name: string; reason: string }[];
  /** Ends the session, or the child process. */
  close(): Promise<void>;
}

/**
 * Connects to an MCP server and makes toolkits of its tools. Needs the package `@modelcontextprotocol/client`.
 *
 * @example const files = await connectMcp({ command: 'mcp-server-filesystem', args: ['./notes'], prefix: 'files' });
 */
export async function connectMcp(options: ConnectMcpOptions): Promise<McpConnection> {
  const tools = new RemoteTools(checkedOptions(options));
  const { link } = tools;
  try {
    await tools.start();
  } catch (error) {
    await link.close();
    throw error;
  }
  return {
    toolkits: [tools.toolkit],
    get instructions() {
      return link.instructions;
    },
    get skipped() {
      return tools.skipped;
    },
    close: () => link.close(),
  };
}
