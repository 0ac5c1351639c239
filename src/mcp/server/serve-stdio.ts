import { Writable } from 'node:stream';
import { serverStdioSdk } from '../sdk';
import { serverFor } from './create-server';
import { serviceOf } from './options';
import type { McpServerOptions } from './options';

export interface McpStdioOptions<Context extends object = Record<string, unknown>> extends McpServerOptions<Context> {
  /** Where the protocol's messages go. Default: `process.stdout`. */
  output?: Writable;
}

export interface McpStdioServer {
  /** Cancels the calls under way, and gives standard output back. */
  close(): Promise<void>;
}

/**
 * Serves toolkits on standard input and output, until the input ends. Meanwhile, whatever else the process writes
 * to `process.stdout`, such as a `console.log` in a tool, goes to standard error.
 *
 * @example await serveStdio({ toolkits: [Courses], context: { userId: 'me' } });
 */
export async function serveStdio<Context extends object>(options: McpStdioOptions<Context>): Promise<McpStdioServer> {
  const { output: stdout = process.stdout, ...serverOptions } = options;
  const service = serviceOf(serverOptions);
  const sdk = serverStdioSdk();
  const { stdin, stderr } = process;
  const { write } = stdout;
  const wire = new Writable({ write: (chunk, _, done) => void write.call(stdout, chunk, undefined, done) });
  // The write that failed tells the transport. Without a listener, the same error would also end the process.
  const ignore = (): void => {};
  stdout.on('error', ignore).write = stderr.write.bind(stderr);

  const transport = new sdk.StdioServerTransport(stdin, wire);
  const handle = sdk.serveStdio(() => serverFor(service), { transport, onerror: service.report });
  return {
    async close(): Promise<void> {
      await handle.close();
      stdout.off('error', ignore).write = write;
    },
  };
}
