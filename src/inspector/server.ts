import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { UsageError } from '../index';
import { checkSender, checkToken, PROTECTIVE_HEADERS } from './access';
import { errorReply, Refusal } from './refusal';
import type { Reply } from './refusal';

/** What answers the page's requests: an `Inspection`, in this process or in another. */
export interface Backend {
  answer(name: string, request: unknown): Promise<Reply>;
  close(): Promise<void>;
}

interface Inspector {
  /** The page's address. The token is in its fragment, which a browser sends to no server. */
  url: string;
  /** Aborts the runs that are under way, and stops listening. */
  close(): Promise<void>;
}

interface Response {
  status: number;
  type: string;
  body: string | Buffer;
}

const MAX_BODY_BYTES = 4 * 1024 * 1024;

/** The same folder whether this file runs from `src` or from `dist`. */
const PAGE_FOLDER = join(__dirname, '../../dist/inspector/page');
const PAGE_FILES = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/main.js', { name: 'main.js', type: 'text/javascript' }],
  ['/main.css', { name: 'main.css', type: 'text/css' }],
]);

/** Serves the inspector on loopback. Default: on a free port. */
export async function serve(backend: Backend, port = 0): Promise<Inspector> {
  const token = randomBytes(24).toString('base64url');
  const server = createServer(async (request, response) => {
    const { status, type, body } = await respond(request, backend, token).catch((error) => asJson(errorReply(error)));
    response.writeHead(status, { ...PROTECTIVE_HEADERS, 'Content-Type': `${type}; charset=utf-8` }).end(body);
  });

  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: Error) => {
    throw new UsageError(`The inspector cannot listen on port ${port} (${cause.message}). Choose another.`, { cause });
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${token}`,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await Promise.all([closed, backend.close()]);
    },
  };
}

async function respond(request: IncomingMessage, backend: Backend, token: string): Promise<Response> {
  checkSender(request);
  const [path] = request.url!.split('?');
  // These hold nothing of the user's, and a browser must load them before it can send the token.
  const file = request.method === 'GET' && PAGE_FILES.get(path);
  if (file) return { status: 200, type: file.type, body: await readFile(join(PAGE_FOLDER, file.name)) };

  checkToken(request, token);
  if (request.method !== 'POST' || !path.startsWith('/api/')) throw new Refusal(404, 'There is no such page.');
  return asJson(await backend.answer(path.slice('/api/'.length), await bodyOf(request)));
}

async function bodyOf(request: IncomingMessage): Promise<unknown> {
  const length = request.headers['content-length'];
  if (length === undefined) throw new Refusal(411, 'The request must state its Content-Length.');
  if (Number(length) > MAX_BODY_BYTES) throw new Refusal(413, 'The request is larger than 4 MiB.');
  return json(request).catch(() => Promise.reject(new Refusal(400, 'The request is not JSON.')));
}

function asJson({ status, json: body }: Reply): Response {
  return { status, type: 'application/json', body };
}
