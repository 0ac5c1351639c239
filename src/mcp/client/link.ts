import type { Client, Transport } from '@modelcontextprotocol/client';
import { UsageError } from '../../index';
import { clientSdk, clientStdioSdk, identity } from '../sdk';
import { failLostAnswers } from './lost-answers';
import type { ConnectMcpOptions, McpTarget } from './options';

/** The connection to one server. After a child has died or a session has ended, the next use makes a new one. */
export class Link {
  private current?: Promise<Client>;
  private wasOpened = false;
  private isClosed = false;

  constructor(private readonly options: ConnectMcpOptions) {}

  async use<Value>(work: (client: Client) => Promise<Value>): Promise<Value> {
    const opening = this.client();
    const client = await opening;
    try {
      return await work(client);
    } catch (error) {
      // Status 404 is how a server says that it has forgotten the session. It has not run the request.
      const isForgotten = error instanceof clientSdk().SdkHttpError && error.status === 404;
      if (!isForgotten || !client.transport?.sessionId || 'transport' in this.options) throw error;
      if (this.current === opening) this.current = undefined;
      // Closing at once would fail the other calls that are about to get the same answer.
      return this.client()
        .then(work)
        .finally(() => client.close());
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const client = await this.current?.catch(() => undefined);
    this.current = undefined;
    const { transport } = client ?? {};
    if (transport instanceof clientSdk().StreamableHTTPClientTransport) {
      // Ending the session is a courtesy, which a server that is gone or stalled must not turn into a failure.
      const patience = setTimeout(() => void transport.close(), 2000);
      await transport.terminateSession().catch(() => {});
      clearTimeout(patience);
    }
    await client?.close();
  }

  private client(): Promise<Client> {
    if (this.isClosed)
      throw new UsageError('This MCP connection was closed. Close it after the last run that uses it.');
    if (this.current) return this.current;
    const forget = (): void => void (this.current === opening && (this.current = undefined));
    const opening = (this.current = this.open(forget));
    opening.catch(forget);
    return opening;
  }

  private async open(onClose: () => void): Promise<Client> {
    const { options } = this;
    if (this.wasOpened && 'transport' in options) throw new Error('The transport of the MCP connection has closed.');
    this.wasOpened = true;
    // On stdio, asking for the newest protocol would start the server's program twice.
    const versionNegotiation = { mode: 'url' in options ? 'auto' : 'legacy' } as const;
    const client = new (clientSdk().Client)(identity(), { versionNegotiation, ...options.clientOptions });
    const transport = transportTo(options);
    try {
      await client.connect(transport);
    } catch (error) {
      await transport.close();
      throw error;
    }
    failLostAnswers(transport);
    client.onclose = onClose;
    return client;
  }
}

function transportTo(target: McpTarget): Transport {
  if ('transport' in target) return target.transport;
  if ('url' in target) {
    const requestInit = { headers: target.headers };
    return new (clientSdk().StreamableHTTPClientTransport)(new URL(target.url), { requestInit });
  }
  const { command, args = [], env, cwd, stderr } = target;
  // The SDK adds its short list of harmless variables to `env`, and Node leaves out those that are undefined.
  const parameters = { command, args: [...args], env: env as Record<string, string>, cwd, stderr };
  return new (clientStdioSdk().StdioClientTransport)(parameters);
}
