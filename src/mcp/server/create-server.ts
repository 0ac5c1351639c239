import type { CallToolRequest, CallToolResult, InputRequiredResult, Tool } from '@modelcontextprotocol/server';
import { ToolInputError } from '../../index';
import { excerpt } from '../../json/excerpt';
import type { ToolLookup } from '../../tools/call/call-request';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import { toBlocks } from '../content';
import { serverSdk } from '../sdk';
import type { Server, ServerContext } from '../sdk-types';
import { elicitationOf } from './elicit-approval';
import { requests } from './inject-request';
import { serviceOf } from './options';
import type { McpServerOptions, Service } from './options';
import { progressSender } from './progress';
import { toCallResult, toListedTool } from './served-tool';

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

/** Nobody could answer an external call that came over MCP. */
function servedTool({ tools }: Service, name: string): ScannedTool | undefined {
  const tool = tools.lookup.find(name);
  return tool?.options.external ? undefined : tool;
}

async function listTools(service: Service, { http, mcpReq }: ServerContext): Promise<{ tools: Tool[] }> {
  const { signal } = mcpReq;
  try {
    const definitions = await service.tools.enabledDefinitions({ ...(await service.callerOptions(http)), signal });
    return { tools: definitions.flatMap(({ name }) => servedTool(service, name) ?? []).map(toListedTool) };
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
  const progress = progressSender(mcpReq);
  const callbacks = [progress.send];
  requests.set(callbacks, mcpReq);
  const elicitation = service.elicitApproval ? elicitationOf(server, mcpReq) : undefined;
  const tool = servedTool(service, name);
  // The pipeline asks what is on offer only for a name that is unknown, or hidden from this caller.
  let isUnknown = false;
  const lookup: ToolLookup = {
    find: (wanted) => servedTool(service, wanted),
    async offered() {
      isUnknown = true;
      return [];
    },
  };
  try {
    const options = { ...(await service.callerOptions(http)), signal, callbacks, approve: elicitation?.approve };
    const outcome = await service.tools.execute({ name, args }, options, { lookup });
    if (!isUnknown || outcome.message.status === 'success') {
      if (outcome.kind === 'failed') throw outcome.error;
      if (elicitation?.question) return elicitation.question;
      return server.projectCallToolResult(await toCallResult(outcome, tool, service.report), tool?.returns?.jsonSchema);
    }
  } catch (error) {
    // Under `handleToolErrors: false` a bad call throws, and its feedback is still meant for the caller.
    if (error instanceof ToolInputError && error.toolName === name) return failure(error.message);
    if (!signal.aborted) service.report(error);
    return failure('The tool failed with an internal error.');
  } finally {
    progress.stop();
  }
  const { ProtocolError, INVALID_PARAMS } = serverSdk();
  throw new ProtocolError(INVALID_PARAMS, `Unknown tool ${JSON.stringify(excerpt(name, 80))}.`);
}

function failure(text: string): CallToolResult {
  return { content: toBlocks(text), isError: true };
}
