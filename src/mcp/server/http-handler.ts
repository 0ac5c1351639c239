import type { IncomingMessage, ServerResponse } from 'node:http';
import type { McpHandlerRequestOptions } from '@modelcontextprotocol/server';
import { UsageError } from '../../index';
import { isCount, optionMistakes } from '../../options/check-options';
import type { OptionRules } from '../../options/check-options';
import { nodeSdk, serverSdk } from '../sdk';
import { serverFor } from './create-server';
import { serviceOf } from './options';
import type { McpServerOptions } from './options';
import { Sessions } from './sessions';

export interface McpHandlerOptions<Context extends object = Record<string, unknown>> extends McpServerOptions<Context> {
  /** The host names that the `Host` header may hold, besides the loopback ones. */
  allowedHosts?: readonly string[];
  /** The host names of the web pages that may call, besides the loopback ones. */
  allowedOrigins?: readonly string[];
  /** A larger request gets status 413. Default: 4 MiB. */
  maxBodyBytes?: number;
  /** The most sessions kept for clients of the 2025 protocol. With 0, any replica can serve any request. Default: 1,000. */
  maxSessions?: number;
}

/** A request listener for `node:http`, Express or NestJS. A body that a parser left in `request.body` is used as it is. */
export interface McpHandler {
  (request: IncomingMessage & { body?: unknown }, response: ServerResponse): Promise<void>;
  /** Cancels the calls under way and ends the sessions. */
  close(): Promise<void>;
}

const RULES: OptionRules<Omit<McpHandlerOptions, keyof McpServerOptions>> = {
  allowedHosts: [Array.isArray, 'a list of host names'],
  allowedOrigins: [Array.isArray, 'a list of host names'],
  maxBodyBytes: [(value) => isCount(value) && value !== Infinity, 'a whole number above 0'],
  maxSessions: [(value) => value === 0 || isCount(value), 'a whole number'],
};

/**
 * Streamable HTTP as one route of your own server.
 * Needs the packages `@modelcontextprotocol/server` and `@modelcontextprotocol/node`.
 *
 * @example app.all('/mcp', createMcpHandler({ toolkits: [Courses], allowedHosts: ['api.example.com'] }));
 */
export function createMcpHandler<Context extends object>(options: McpHandlerOptions<Context>): McpHandler {
  const { allowedHosts = [], allowedOrigins = [], maxBodyBytes = 4 * 2 ** 20, maxSessions = 1000, ...rest } = options;
  const [mistake] = optionMistakes({ allowedHosts, allowedOrigins, maxBodyBytes, maxSessions }, RULES);
  if (mistake) throw new UsageError(`MCP over HTTP: ${mistake}`);
  const { toNodeHandler, hostHeaderValidation, originValidation } = nodeSdk();
  const sdk = serverSdk();
  const service = serviceOf(rest);
  const checkHost = hostHeaderValidation([...sdk.localhostAllowedHostnames(), ...allowedHosts.map(hostNameOf)]);
  const checkOrigin = originValidation([...sdk.localhostAllowedOrigins(), ...allowedOrigins.map(hostNameOf)]);
  const stateless = sdk.createMcpHandler(() => serverFor(service));
  const sessions = new Sessions(service, maxSessions);

  async function fetch(request: Request, given: McpHandlerRequestOptions = {}): Promise<Response> {
    try {
      await service.contextOf(request, given.authInfo);
    } catch (error) {
      if (error instanceof Response) return error;
      service.report(error);
      return refusal(401, 'The request was refused.');
    }
    const parsedBody = given.parsedBody ?? (request.body ? await request.json().catch(() => null) : undefined);
    if (parsedBody === null) return refusal(400, 'The body is not a JSON message.', sdk.PARSE_ERROR);

    const passed = { ...given, parsedBody };
    const id = request.headers.get('mcp-session-id');
    if (maxSessions > 0 && (await sdk.isLegacyRequest(request, parsedBody))) {
      if (sdk.isInitializeRequest(parsedBody)) return sessions.open(request, passed);
      if (id) return sessions.continue(id, request, passed) ?? refusal(404, 'The session has ended. Start a new one.');
    }
    return stateless.fetch(request, passed);
  }

  const listener = toNodeHandler({ fetch }, { maxRequestBodySize: maxBodyBytes, onerror: service.report });
  const handler = async (...[request, response]: Parameters<McpHandler>): Promise<void> => {
    if (!checkHost(request, response) || !checkOrigin(request, response)) return;
    await listener(request, response, request.readableEnded ? request.body : undefined);
  };
  return Object.assign(handler, { close: async () => void (await Promise.all([stateless.close(), sessions.close()])) });
}

/** The SDK compares bare host names, and people write origins and ports too. */
function hostNameOf(entry: string): string {
  const url = entry.includes('://') ? entry.trim() : `http://${entry.trim()}`;
  if (URL.canParse(url) && !url.includes('*')) return new URL(url).hostname;
  throw new UsageError(`"${entry}" is not a host name. List each one in full, such as api.example.com.`);
}

function refusal(status: number, message: string, code = -32000): Response {
  return Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status });
}
