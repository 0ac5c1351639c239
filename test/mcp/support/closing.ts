import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const open = [];

afterEach(async () => {
  for (const thing of open.splice(0).reverse()) await thing.close();
});

/** Closes the thing after the test. */
export function closing<Thing>(thing: Thing): Thing {
  open.push(thing);
  return thing;
}

/** An HTTP server on loopback for the length of the test. Gives its URL. */
export async function listening(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closing({ close: () => server.close().closeAllConnections() });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
