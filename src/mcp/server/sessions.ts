import { randomUUID } from 'node:crypto';
import type { McpHandlerRequestOptions, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { serverSdk } from '../sdk';
import { serverFor } from './create-server';
import type { Service } from './options';

/**
 * Clients of the 2025 protocol cancel a call and answer a question in requests of their own, so each needs one server
 * that lasts. Few of them say goodbye, so past the limit the session that was unused for longest is ended.
 */
export class Sessions {
  /** In the order of their last use. */
  private readonly transports = new Map<string, WebStandardStreamableHTTPServerTransport>();

  constructor(
    private readonly service: Service,
    private readonly limit: number,
  ) {}

  async open(request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const { transports } = this;
    const transport = new (serverSdk().WebStandardStreamableHTTPServerTransport)({
      sessionIdGenerator: randomUUID,
      onsessionclosed: (id) => void transports.delete(id),
      onsessioninitialized: async (id) => {
        transports.set(id, transport);
        if (transports.size <= this.limit) return;
        const [[oldestId, oldest]] = transports;
        transports.delete(oldestId);
        await oldest.close();
      },
    });
    await serverFor(this.service).connect(transport);
    return transport.handleRequest(request, options);
  }

  /** Gives nothing for a session that is not there. */
  continue(id: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> | undefined {
    const transport = this.transports.get(id);
    if (!transport) return undefined;
    this.transports.delete(id);
    this.transports.set(id, transport);
    return transport.handleRequest(request, options);
  }

  async close(): Promise<void> {
    const open = [...this.transports.values()];
    this.transports.clear();
    await Promise.all(open.map((transport) => transport.close()));
  }
}
