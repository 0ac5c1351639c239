import { randomUUID } from 'node:crypto';
import type { McpHandlerRequestOptions, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { serverSdk } from '../sdk';
import { jsonRpcError } from './authorization';
import { serverFor } from './create-server';
import type { Service } from './options';

interface Session {
  transport: WebStandardStreamableHTTPServerTransport;
  /** The ids of the requests that are under way. */
  unanswered: Set<unknown>;
}

/**
 * Clients of the 2025 protocol cancel a call and answer a question in requests of their own, so each needs one server
 * that lasts. Few of them say goodbye, so past the limit the session that was idle for longest is ended.
 */
export class Sessions {
  /** In the order of their last use. */
  private readonly sessions = new Map<string, Session>();

  constructor(
    private readonly service: Service,
    private readonly limit: number,
  ) {}

  async open(request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const { sessions, limit } = this;
    if (sessions.size >= limit && !this.longestIdle()) {
      return jsonRpcError(503, 'Every session has a call under way. Try again later.');
    }
    const session: Session = {
      unanswered: new Set(),
      transport: new (serverSdk().WebStandardStreamableHTTPServerTransport)({
        sessionIdGenerator: randomUUID,
        onsessionclosed: (id) => void sessions.delete(id),
        onsessioninitialized: (id) => {
          for (let idle; sessions.size >= limit && (idle = this.longestIdle());) {
            sessions.delete(idle.transport.sessionId!);
            idle.transport.close().catch(this.service.report);
          }
          sessions.set(id, session);
        },
      }),
    };
    await serverFor(this.service).connect(session.transport);
    this.followRequests(session);
    return session.transport.handleRequest(request, options);
  }

  async continue(id: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const session = this.sessions.get(id);
    if (!session) return jsonRpcError(404, 'The session has ended. Start a new one.');
    this.touch(session);
    return session.transport.handleRequest(request, options);
  }

  async close(): Promise<void> {
    const open = [...this.sessions.values()];
    this.sessions.clear();
    await Promise.all(open.map(({ transport }) => transport.close()));
  }

  private longestIdle(): Session | undefined {
    for (const session of this.sessions.values()) if (session.unanswered.size === 0) return session;
    return undefined;
  }

  private touch(session: Session): void {
    const id = session.transport.sessionId!;
    if (this.sessions.delete(id)) this.sessions.set(id, session);
  }

  /** At the transport, since no handler of ours runs while a call waits for its user's approval. */
  private followRequests(session: Session): void {
    const { transport, unanswered } = session;
    const { onmessage, send } = transport;
    transport.onmessage = (message, extra): void => {
      if ('method' in message && 'id' in message) unanswered.add(message.id);
      // A cancelled request gets no answer.
      if ('method' in message && message.method === 'notifications/cancelled') {
        unanswered.delete(message.params?.requestId);
      }
      onmessage?.(message, extra);
    };
    transport.send = (message, options): Promise<void> => {
      if (!('method' in message) && unanswered.delete(message.id)) this.touch(session);
      return send.call(transport, message, options);
    };
  }
}
