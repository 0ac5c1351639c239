import { once } from 'node:events';
import { createServer } from 'node:http';

const servers = [];

afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/** A server for one test, which records its requests and counts its connections. */
export async function serve(handle, host = '127.0.0.1') {
  const seen = { requests: [], connections: 0, open: 0 };
  const server = createServer(async (request, response) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    seen.requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    handle(request, response);
  });
  server.on('connection', (socket) => {
    seen.connections++;
    seen.open++;
    socket.on('close', () => seen.open--);
  });
  servers.push(server);
  await once(server.listen(0, host), 'listening');
  const { port } = server.address() as any;
  return Object.assign(seen, { port, url: `http://${host}:${port}` });
}

export const answer =
  (body, headers = {}, status = 200) =>
  (_request, response) =>
    response.writeHead(status, headers).end(body);
