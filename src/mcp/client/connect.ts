import { createTool, DefinitionError, scanToolkits, ToolInputError, ToolwrightError, UsageError } from '../../index';
import type { JsonSchema } from '../../index';
import { reporter } from '../../async/reporter';
import { isObject } from '../../options/check-options';
import { callRemote } from './call-remote';
import { Link } from './link';
import { listTools } from './list-tools';
import { checkedOptions } from './options';
import type { ConnectMcpOptions, McpTool } from './options';
import { localNames } from './tool-names';

export interface McpConnection {
  /** The server's tools, to list beside local ones: `toolkits: [Courses, ...files.toolkits]`. */
  readonly toolkits: readonly object[];
  /** The tools that were left out for a schema that cannot be used, by the server's names for them. */
  readonly skipped: readonly { name: string; reason: string }[];
  /** Ends the session, or the child process. */
  close(): Promise<void>;
}

/**
 * Connects to an MCP server and makes toolkits of its tools. Needs the package `@modelcontextprotocol/client`.
 *
 * @example const files = await connectMcp({ command: 'mcp-server-filesystem', args: ['./notes'], prefix: 'files' });
 */
export async function connectMcp(given: ConnectMcpOptions): Promise<McpConnection> {
  const options = checkedOptions(given);
  const link = new Link(options);
  try {
    const listed = await link.use(listTools).catch((cause: Error) => {
      if (cause instanceof UsageError) throw cause;
      throw new ToolwrightError(`Could not get the tools of ${labelOf(options)}: ${cause.message}`, { cause });
    });
    return { ...(await toolkitsOf(listed, link, options)), close: () => link.close() };
  } catch (error) {
    await link.close();
    throw error;
  }
}

async function toolkitsOf(
  listed: McpTool[],
  link: Link,
  options: ConnectMcpOptions,
): Promise<Omit<McpConnection, 'close'>> {
  const { prefix, filter, toolOptions } = options;
  const onError = reporter(options.onError);
  const names = localNames(namesOf(listed), prefix);
  const toolkits: object[] = [];
  const skipped: { name: string; reason: string }[] = [];
  for (const tool of await picked(listed, filter)) {
    const schema = (tool.inputSchema ?? { type: 'object' }) as JsonSchema;
    const reason = await schemaProblem(schema);
    if (reason !== undefined) {
      skipped.push({ name: tool.name, reason });
      const what = `The tool ${JSON.stringify(tool.name)} of ${labelOf(options)} was skipped`;
      onError(new ToolwrightError(`${what}. Leave it out with \`filter\`, or mend its schema: ${reason}`));
      continue;
    }
    const description = [tool.description, tool.title].find((text) => typeof text === 'string' && text.trim() !== '');
    const chosen = (await toolOptions?.(tool)) ?? {};
    if (!isObject(chosen))
      throw new UsageError('connectMcp: toolOptions must give an object, such as { approval: true }.');
    const overrides = Object.entries(chosen).filter(([, value]) => value !== undefined);
    toolkits.push(
      createTool({
        name: names.get(tool.name)!,
        description: description ?? `The tool ${tool.name}.`,
        handleToolError: true,
        ...Object.fromEntries(overrides),
        schema,
        run: (args, runtime) => callRemote(link, { tool, args, runtime, onError }),
      }),
    );
  }
  return { toolkits, skipped };
}

const namesOf = (tools: McpTool[]): string[] => tools.map((tool) => tool.name);

async function picked(tools: McpTool[], filter: ConnectMcpOptions['filter']): Promise<McpTool[]> {
  if (!filter) return tools;
  if (typeof filter === 'function') {
    const verdicts = await Promise.all(tools.map((tool) => filter(tool)));
    return tools.filter((_, index) => verdicts[index]);
  }
  const names = namesOf(tools);
  const missing = filter.find((name) => !names.includes(name));
  if (missing === undefined) return tools.filter((tool) => filter.includes(tool.name));
  throw new UsageError(
    `\`filter\` names "${missing}", which the server does not have. Pick from ${JSON.stringify(names)}.`,
  );
}

/** A validator is compiled on first use, so a trial is the only way to learn now of every fault in a schema. */
async function schemaProblem(schema: JsonSchema): Promise<string | undefined> {
  try {
    const trial = createTool({ name: 'schema', description: 'A trial.', schema, run() {} });
    await scanToolkits([trial]).get('schema').validate({});
    return undefined;
  } catch (error) {
    if (error instanceof ToolInputError) return undefined;
    const lines = error instanceof DefinitionError ? error.mistakes : [(error as Error).message];
    return lines.map((line) => line.replace(/^createTool\([^:]*: /, '').replace(/\p{Cc}/gu, ' ')).join(' ');
  }
}

/** Without arguments, path and query, where keys are often put. */
function labelOf(options: ConnectMcpOptions): string {
  if ('url' in options) return `the MCP server at ${new URL(options.url).origin}`;
  return 'command' in options ? `the MCP server "${options.command}"` : 'the MCP server';
}
