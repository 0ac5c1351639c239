import type { IncomingMessage } from 'node:http';
import { AgentExecutor } from '../index';
import { reporter } from '../async/reporter';
import { pour, takeOver } from '../http/node-response';
import type { NodeRequest, NodeResponse } from '../http/node-response';
import { Outbox } from '../http/outbox';
import { refusalStatus } from '../http/refusal-status';
import { fromNode, fromWeb } from './incoming';
import type { Incoming } from './incoming';
import { checkSetup } from './options';
import type { ChatAgent, ChatOptions } from './options';
import { admitOrigin } from './origins';
import { Refusal } from './refusal';
import { placeOf, ROUTES } from './routes';
import type { Answer } from './routes';
import { uiMessageFormat } from './ui-messages/ui-message-format';
import { Viewer } from './viewer';

/**
 * Both functions can be passed on by themselves, and neither rejects. `Received` is the request that `context` takes:
 * if that is only the web's kind or only Node's, the function for the other kind takes `never`.
 */
export interface ChatHandler<Received = Request | IncomingMessage> {
  /** For Hono, Next.js and whatever else speaks in web requests. */
  fetch(request: Received extends NodeRequest ? never : Request): Promise<Response>;
  /** For `node:http`, Express, Fastify and NestJS. A body that a parser left in `request.body` is used as it is. */
  handle(request: Received extends Request ? never : NodeRequest, response: NodeResponse): Promise<void>;
}

const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

/**
 * The routes that the AI SDK's `useChat` needs, with the stored thread as the only history.
 *
 * @example app.use('/api/chat', createChatHandler(agent, { context: (request) => ({ userId: request.user.id }) }).handle);
 */
export function createChatHandler<Needed extends object, Context extends Needed, Received = Request | IncomingMessage>(
  agent: ChatAgent<Needed>,
  options: ChatOptions<Context, Received>,
): ChatHandler<Received> {
  const answer = answerer(agent as ChatAgent, options as unknown as ChatOptions);
  return {
    async fetch(request) {
      const { status, headers, body } = await answer(fromWeb(request));
      const pairs = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
      return new Response(body instanceof Outbox ? body.toBody() : body, {
        status,
        headers: pairs as [string, string][],
      });
    },

    async handle(request, reply) {
      const { status, headers, body } = await answer(fromNode(request));
      const response = takeOver(reply);
      // The rest of a refused body is thrown away, or the client could not finish sending and read the answer.
      response.req?.resume();
      if (!response.headersSent) response.writeHead(status, headers);
      if (body instanceof Outbox) await pour(body, response);
      else response.end(body);
    },
  };
}

function answerer(agent: ChatAgent, options: ChatOptions): (incoming: Incoming) => Promise<Answer> {
  checkSetup(agent, options);
  const { path = '/api/chat', allowedOrigins = [] } = options;
  const format = uiMessageFormat(options);
  const report = reporter(options.onError);

  async function route(incoming: Incoming): Promise<Answer> {
    const { method, target, original } = incoming;
    const [pathname] = target.split('?', 1);
    const { route, threadId } = placeOf(pathname, path);
    if (method === 'OPTIONS') return { status: 204, headers: {} };
    const serve = ROUTES[`${method} ${route}`];
    if (!serve) {
      const methods = Object.keys(ROUTES).flatMap((key) => (key.endsWith(` ${route}`) ? key.split(' ', 1) : []));
      return plain(405, 'The route does not take this method.', { allow: methods.join(', ') });
    }
    const context = await authenticate(original);
    // A request cannot travel to Temporal's workers.
    const request = agent instanceof AgentExecutor ? original : undefined;
    const session = {
      agent,
      options,
      threadId,
      context,
      request,
      viewer: new Viewer(options, context, report),
      report,
    };
    return serve({ incoming, query: new URLSearchParams(target.slice(pathname.length)), format, session });
  }

  async function authenticate(request: Incoming['original']): Promise<object> {
    let status: number | undefined = 401;
    try {
      const context = await options.context(request as Request);
      if (typeof context === 'object' && context !== null) return context;
    } catch (error) {
      status = error instanceof Response ? undefined : refusalStatus(error);
      if (!status) throw error;
    }
    throw new Refusal(status, 'The request was refused.');
  }

  async function answerTo(error: unknown): Promise<Answer> {
    if (error instanceof Refusal) return plain(error.status, error.message);
    if (error instanceof Response) {
      const headers = { ...Object.fromEntries(error.headers), 'set-cookie': error.headers.getSetCookie() };
      return {
        status: error.status,
        headers,
        body: error.body
          ? await error
              .clone()
              .text()
              .catch(() => '')
          : undefined,
      };
    }
    report(error);
    return plain(500, 'The request failed with an internal error.');
  }

  return async (incoming) => {
    let cors = {};
    let answer: Answer;
    try {
      cors = admitOrigin(incoming, allowedOrigins);
      answer = await route(incoming);
    } catch (error) {
      answer = await answerTo(error);
    }
    return { ...answer, headers: { ...HEADERS, ...cors, ...answer.headers } };
  };
}

/** `useChat` makes the body of a refusal its error's message. */
function plain(status: number, body: string, headers = {}): Answer {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8', ...headers }, body };
}
