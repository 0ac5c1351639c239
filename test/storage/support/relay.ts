import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import type { AddressInfo, Socket } from 'node:net';
import { afterTest } from './back-ends';

/** Stands on loopback between a client and the test server, so that one test can have an outage to itself. */
export async function startRelay(databaseUrl: string) {
  const target = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  let isWithheld = false;
  let fatalText: string | undefined;
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const server = createServer((client) => {
    const upstream = connect(Number(target.port || 5432), target.hostname);
    for (const socket of [client, upstream]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => [client, upstream].forEach((end) => end.destroy()));
    }
    let isDoomed = false;
    client.on('data', (data) => {
      if (fatalText && data.includes(fatalText)) [isDoomed, fatalText] = [true, undefined];
      upstream.write(data);
    });
    upstream.on('data', (data) => (isDoomed ? client.destroy() : isWithheld || client.write(data)));
  });
  const listen = (port: number) => once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(0);
  const { port } = server.address() as AddressInfo;
  const stop = () => {
    server.close();
    cut();
  };
  afterTest(stop);
  return {
    url: Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${port}` }).href,
    stop,
    start: () => listen(port),
    withholdAnswers: (withhold: boolean) => (isWithheld = withhold),
    /** The next statement with this text is run, and its connection is cut in place of the answer. */
    cutAnswerTo: (text: string) => (fatalText = text),
  };
}
