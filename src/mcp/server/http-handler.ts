import type { McpHandlerRequestOptions } from '@modelcontextprotocol/server';
import { UsageError } from '../../index';
import { takeOver, unwrap } from '../../http/node-response';
import type { NodeRequest, NodeResponse } from '../../http/node-response';
import { checkOptions, isCount, OBJECT } from '../../options/check-options';
import type { OptionRules } from '../../options/check-options';
import { nodeSdk, serverSdk } from '../sdk';
import { Authorization, jsonRpcError } from './authorization';
import type { McpOAuthOptions } from './authorization';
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
  /** Serves the metadata by which an OAuth client finds its authorisation server, and names it in each 401. */
  oauth?: McpOAuthOptions;
}

/** A request listener for `node:http`, Express, Fastify or NestJS. A body that a parser left in `request.body` is used as it is. */
export interface McpHandler {
  (request: NodeRequest, response: NodeResponse): Promise<void>;
  /** With `oauth`, a second path to route to this handler, outside any authentication. */
  readonly metadataPath: string | undefined;
  /** Cancels the calls under way and ends the sessions. */
  close(): Promise<void>;
}

const RULES: OptionRules<Omit<McpHandlerOptions, keyof McpServerOptions>> = {
  allowedHosts: [Array.isArray, 'a list of host names'],
  allowedOrigins: [Array.isArray, 'a list of host names'],
  maxBodyBytes: [(value) => isCount(value) && value !== Infinity, 'a whole number above 0'],
  maxSessions: [(value) => value === 0 || isCount(value), 'a whole number'],
  oauth: OBJECT,
};

/**
 * Streamable HTTP as one route of your own server.
 * Needs the packages `@modelcontextprotocol/server` and `@modelcontextprotocol/node`.
 *
 * @example app.all('/mcp', createMcpHandler({ toolkits: [Courses], allowedHosts: ['api.example.com'] }));
 */
export function createMcpHandler<Context extends object>(options: McpHandlerOptions<Context>): McpHandler {
  const {
    allowedHosts = [],
    allowedOrigins = [],
    maxBodyBytes = 4 * 2 ** 20,
    maxSessions = 1000,
    oauth,
    ...rest
  } = options;
  checkOptions('MCP over HTTP', { allowedHosts, allowedOrigins, maxBodyBytes, maxSessions, oauth }, RULES);
  const { toNodeHandler, hostHeaderValidation, originValidation } = nodeSdk();
  const sdk = serverSdk();
  const service = serviceOf(rest);
  const authorization = new Authorization(oauth);
  const { metadata } = authorization;
  const hosts = [...allowedHosts, ...(oauth ? [oauth.resource] : [])];
  const checkHost = hostHeaderValidation([...sdk.localhostAllowedHostnames(), ...hosts.map(hostNameOf)]);
  const checkOrigin = originValidation([...sdk.localhostAllowedOrigins(), ...allowedOrigins.map(hostNameOf)]);
  const stateless = sdk.createMcpHandler(() => serverFor(service));
  const sessions = new Sessions(service, maxSessions);

  async function answer(original: object, request: Request, given: McpHandlerRequestOptions = {}): Promise<Response> {
    try {
      await service.admit(request, { headers: request.headers, authInfo: given.authInfo, request: original });
    } catch (error) {
      const refusal = authorization.refusalFor(error);
      if (!refusal) service.report(error);
      return refusal ?? jsonRpcError(500, 'The request failed with an internal error.', sdk.INTERNAL_ERROR);
    }
    const parsedBody = given.parsedBody ?? (request.body ? await request.json().catch(() => null) : undefined);
    if (parsedBody === null) return jsonRpcError(400, 'The body is not a JSON message.', sdk.PARSE_ERROR);

    const passed = { ...given, parsedBody };
    const id = request.headers.get('mcp-session-id');
    if (maxSessions > 0 && (await sdk.isLegacyRequest(request, parsedBody))) {
      if (sdk.isInitializeRequest(parsedBody)) return sessions.open(request, passed);
      if (id) return sessions.continue(id, request, passed);
    }
    return stateless.fetch(request, passed);
  }

  const handler = async (...[original, reply]: Parameters<McpHandler>): Promise<void> => {
    const { request, target } = unwrap(original);
    const response = takeOver(reply);
    if (!checkHost(request, response)) return;
    if (metadata && target.split('?')[0] === metadata.path) {
      const headers = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' };
      return void response.writeHead(200, { ...headers, 'content-type': 'application/json' }).end(metadata.json);
    }
    if (!checkOrigin(request, response)) return;
    const listener = toNodeHandler(
      { fetch: (...passed) => answer(original, ...passed) },
      { maxRequestBodySize: maxBodyBytes, onerror: service.report },
    );
    await listener(request, response, request.readableEnded ? original.body : undefined);
  };
  const close = async (): Promise<void> => void (await Promise.all([stateless.close(), sessions.close()]));
  return Object.assign(handler, { metadataPath: metadata?.path, close });
}

/** The SDK compares bare host names, and people write origins and ports too. */
function hostNameOf(entry: string): string {
  const url = entry.includes('://') ? entry.trim() : `http://${entry.trim()}`;
  if (URL.canParse(url) && !url.includes('*')) return new URL(url).hostname;
  throw new UsageError(`"${entry}" is not a host name. List each one in full, such as api.example.com.`);
}
