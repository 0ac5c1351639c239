import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6 } from 'node:net';
import type { AddressInfo } from 'node:net';
import { createMcpHandler } from './http-handler';
import type { McpHandlerOptions } from './http-handler';

export interface McpHttpOptions<Context extends object = Record<string, unknown>> extends McpHandlerOptions<Context> {
  /** Default: a free one. */
  port?: number;
  /** The address to listen on. Default: `'127.0.0.1'`, which other machines cannot reach. */
  host?: string;
}

export interface McpHttpServer {
  /** Such as `http://127.0.0.1:3000/mcp`. */
  url: string;
  /** Cancels the calls under way and stops listening. */
  close(): Promise<void>;
}

/**
 * Serves toolkits over Streamable HTTP, at `/mcp`.
 * Needs the packages `@modelcontextprotocol/server` and `@modelcontextprotocol/node`.
 *
 * @example const { url, close } = await serveHttp({ toolkits: [Courses], port: 3000 });
 */
export async function serveHttp<Context extends object>(options: McpHttpOptions<Context>): Promise<McpHttpServer> {
  const { port = 0, host: given, allowedHosts = [], ...rest } = options;
  // To Node, an empty host means every address.
  const host = given?.trim() || '127.0.0.1';
  const name = isIPv6(host) ? `[${host}]` : host;
  // Spreading a text would allow each of its letters.
  const handler = createMcpHandler({ ...rest, allowedHosts: [name].concat(allowedHosts) });
  const server = createServer((request, response) => {
    const [path] = request.url!.split('?');
    if (/^\/mcp\/?$/.test(path) || path === handler.metadataPath) void handler(request, response);
    else response.writeHead(404, { 'content-type': 'text/plain' }).end('The MCP endpoint is /mcp.');
  });
  await once(server.listen(port, host), 'listening');
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}/mcp`,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      await handler.close();
      server.closeAllConnections();
      await closed;
    },
  };
}
