import type { CallToolRequest, CallToolResult, InputRequiredResult, Tool } from '@modelcontextprotocol/server';
import { ToolInputError } from '../../index';
import { toBlocks } from '../content';
import { serverSdk } from '../sdk';
import type { Server, ServerContext } from '../sdk-types';
import { elicitationOf } from './elicit-approval';
import { requests } from './inject-request';
import { serviceOf } from './options';
import type { McpServerOptions, Service } from './options';
import { progressSender } from './progress';

/**
 * An MCP server for some toolkits, to connect to one transport of the official SDK.
 * Needs the package `@modelcontextprotocol/server`.
 *
 * @example await createMcpServer({ toolkits: [Courses] }).connect(transport);
 */
export function createMcpServer<Context extends object>(options: McpServerOptions<Context>): Server {
  return serverFor(serviceOf(options));
}

/** The SDK's low-level server, since its `McpServer` would validate arguments before our pipeline can repair them. */
export function serverFor(service: Service): Server {
  const { info, instructions } = service;
  const server = new (serverSdk().Server)(info, { capabilities: { tools: {}, logging: {} }, instructions });
  server.setRequestHandler('tools/list', (_, exchange) => listTools(service, exchange));
  server.setRequestHandler('tools/call', ({ params }, exchange) => callTool(params, { service, server, exchange }));
  return server;
}

async function listTools(service: Service, { http, mcpReq }: ServerContext): Promise<{ tools: Tool[] }> {
  const { tools } = service;
  const { signal } = mcpReq;
  try {
    const caller = await service.callerOptions(http);
    const definitions = await tools.enabledDefinitions({ ...caller, signal });
    return {
      tools: definitions.map(({ name, description, parameters }) => ({
        name,
        description,
        inputSchema: parameters as Tool['inputSchema'],
        ...(tools.get(name).traits.idempotent && { annotations: { idempotentHint: true } }),
      })),
    };
  } catch (error) {
    if (!signal.aborted) service.report(error);
    const { ProtocolError, INTERNAL_ERROR } = serverSdk();
    throw new ProtocolError(INTERNAL_ERROR, 'The tools could not be listed.');
  }
}

async function callTool(
  { name, arguments: args }: CallToolRequest['params'],
  { service, server, exchange: { http, mcpReq } }: { service: Service; server: Server; exchange: ServerContext },
): Promise<CallToolResult | InputRequiredResult> {
  const { signal } = mcpReq;
  const callbacks = [progressSender(mcpReq)];
  requests.set(callbacks, mcpReq);
  const elicitation = service.elicitApproval ? elicitationOf(server, mcpReq) : undefined;
  try {
    const caller = await service.callerOptions(http);
    const options = { ...caller, signal, callbacks, approve: elicitation?.approve };
    const { content, status } = await service.tools.call({ name, args }, options);
    return elicitation?.question ?? { content: toBlocks(content), isError: status === 'error' };
  } catch (error) {
    // Under `handleToolErrors: false` a bad call throws, and its feedback is still meant for the caller.
    if (error instanceof ToolInputError && error.toolName === name) return failure(error.message);
    if (!signal.aborted) service.report(error);
    return failure('The tool failed with an internal error.');
  }
}

function failure(text: string): CallToolResult {
  return { content: toBlocks(text), isError: true };
}
