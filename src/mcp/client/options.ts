import { UsageError } from '../../index';
import type { ToolOptions } from '../../index';
import { definedOnly } from '../../json/plain-json';
import { isObject } from '../../json/json-value';
import { checkOptions, FUNCTION, isFunction, LIST, OBJECT, TEXT } from '../../options/check-options';
import type { OptionRules } from '../../options/check-options';
import type { ClientOptions, Tool, Transport } from '../sdk-types';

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
  filter?: readonly string[] | ((tool: McpTool) => boolean | Promise<boolean>);
  /** `@Tool` options for a remote tool, such as `approval`, `timeoutMs` or a better `description`. */
  toolOptions?: (tool: McpTool) => Partial<ToolOptions> | undefined | Promise<Partial<ToolOptions> | undefined>;
  /** Told of skipped tools and of failures of the connection. Default: prints them on standard error. */
  onError?: (error: unknown) => unknown;
  /** For the SDK's `Client`. */
  clientOptions?: ClientOptions;
};

type Rules = OptionRules<Record<string, unknown>>;

const SHARED_RULES: Rules = {
  prefix: TEXT,
  filter: [(value) => Array.isArray(value) || isFunction(value), 'a list of names, or a function of the tool'],
  toolOptions: [isFunction, 'a function of the tool'],
  onError: FUNCTION,
  clientOptions: OBJECT,
};

const TARGET_RULES: Record<string, Rules> = {
  command: {
    command: TEXT,
    args: LIST,
    env: OBJECT,
    cwd: TEXT,
    stderr: [(value) => value === 'inherit' || value === 'ignore', "'inherit' or 'ignore'"],
  },
  // `fetch` would refuse a password in the address or a malformed header too, but with an error that quotes it.
  url: {
    url: [isAddress, 'a whole address with no user name or password, such as http://127.0.0.1:3000/mcp'],
    headers: [areHeaders, 'an object of valid header names and values'],
  },
  transport: { transport: [isObject, 'a transport of the SDK'] },
};

/** The options that are set. A misspelt `filter` or `toolOptions` would switch a guard off without a sound. */
export function checkedOptions(options: ConnectMcpOptions): ConnectMcpOptions {
  const given = definedOnly(options ?? {});
  const [target, other] = Object.keys(TARGET_RULES).filter((name) => name in given);
  if (!target || other) throw new UsageError('connectMcp needs exactly one of command, url and transport.');
  checkOptions<Record<string, unknown>>('connectMcp', given, { ...TARGET_RULES[target], ...SHARED_RULES });
  return given as ConnectMcpOptions;
}

/** Without arguments, path and query, where keys are often put. */
export function labelOf(target: McpTarget): string {
  if ('url' in target) return `the MCP server at ${new URL(target.url).origin}`;
  return 'command' in target ? `the MCP server "${target.command}"` : 'the MCP server';
}

function isAddress(value: unknown): boolean {
  if (!/^\s*https?:\/\//i.test(String(value)) || !URL.canParse(String(value))) return false;
  const { username, password } = new URL(String(value));
  return !username && !password;
}

function areHeaders(value: unknown): boolean {
  try {
    new Headers(value as Record<string, string>);
    return true;
  } catch {
    return false;
  }
}
