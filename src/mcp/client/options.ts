import type { ClientOptions, Tool, Transport } from '@modelcontextprotocol/client';
import type { ToolOptions } from '../../index';

/** A tool as its server lists it. */
export type McpTool = Tool;

/** A server to start as a child process. */
interface StdioTarget {
  command: string;
  args?: readonly string[];
  /** The child gets these, and of our own variables only a few such as PATH and HOME. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Default: `'inherit'`. */
  stderr?: 'inherit' | 'ignore';
}

/** A server to reach over Streamable HTTP. */
interface HttpTarget {
  url: string | URL;
  headers?: Record<string, string>;
}

export type McpTarget = StdioTarget | HttpTarget | { transport: Transport };

export type ConnectMcpOptions = McpTarget & {
  /** Goes before each tool's name: `'files'` gives `files_read_file`. */
  prefix?: string;
  /** The tools to take, by the server's names for them or by a test. Default: all of them. */
  filter?: readonly string[] | ((tool: McpTool) => boolean);
  /** `@Tool` options for a remote tool, such as `approval`, `timeoutMs` or a better `description`. */
  toolOptions?: (tool: McpTool) => Partial<ToolOptions> | undefined;
  /** Told of skipped tools and of failures of the connection. Default: prints them on standard error. */
  onError?: (error: unknown) => void;
  /** For the SDK's `Client`. */
  clientOptions?: ClientOptions;
};
