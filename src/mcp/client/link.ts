import type { Client, ClientOptions, McpSubscription } from '@modelcontextprotocol/client';
import { UsageError } from '../../index';
import { clientSdk, identity } from '../sdk';
import type { ConnectMcpOptions } from './options';
import { failLostAnswers, replaceBrokenBlocks, transportTo } from './transport';

/** The connection to one server. After a child has died or a session has ended, the next use makes a new one. */
export class Link {
  instructions?: string;
  isClosed = false;
  private current?: Promise<Client>;
  private wasOpened = false;
  /** The client whose stream of announcements has ended. */
  private deaf?: Client;

  /** @param onChange Called when the server's list of tools may have changed. */
  constructor(
    private readonly options: ConnectMcpOptions,
    private readonly onChange: () => void,
  ) {}

  async use<Value>(work: (client: Client) => Promise<Value>): Promise<Value> {
    const opening = this.client();
    const client = await opening;
    if (this.deaf === client) this.listenAgain(client);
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

  /** Gives nothing while there is no connection. Only a call makes one, so a server that keeps dying is not started for ever. */
  async useIfOpen<Value>(work: (client: Client) => Promise<Value>): Promise<Value | undefined> {
    const client = await this.current?.catch(() => undefined);
    return client && work(client);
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
    const { options, wasOpened } = this;
    if (wasOpened && 'transport' in options) throw new Error('The transport of the MCP connection has closed.');
    this.wasOpened = true;
    // On stdio, asking for the newest protocol would start the server's program twice.
    const versionNegotiation = { mode: 'url' in options ? 'auto' : 'legacy' } as const;
    const client = new (clientSdk().Client)(identity(), {
      versionNegotiation,
      ...options.clientOptions,
      listChanged: this.listChanged(),
    });
    const transport = transportTo(options);
    try {
      await client.connect(transport);
    } catch (error) {
      await transport.close();
      throw error;
    }
    failLostAnswers(transport);
    replaceBrokenBlocks(transport);
    client.onclose = onClose;
    this.instructions = client.getInstructions();
    this.watch(client, client.autoOpenedSubscription);
    if (wasOpened) this.onChange();
    return client;
  }

  /** Our handler, beside any that the application has given the SDK. */
  private listChanged(): ClientOptions['listChanged'] {
    const given = this.options.clientOptions?.listChanged;
    const tools = given?.tools ?? { autoRefresh: false, debounceMs: 0, onChanged() {} };
    const onChanged: typeof tools.onChanged = (...change) => {
      this.onChange();
      tools.onChanged(...change);
    };
    return { ...given, tools: { ...tools, onChanged } };
  }

  /** From the 2026 revision, changes come on a stream of their own, which the SDK does not open a second time. */
  private watch(client: Client, subscription: McpSubscription | undefined): void {
    void subscription?.closed.then(() => (this.deaf = client));
  }

  private listenAgain(client: Client): void {
    this.deaf = undefined;
    client.listen(client.autoOpenedSubscription!.honoredFilter).then(
      (subscription) => {
        this.onChange();
        this.watch(client, subscription);
      },
      () => (this.deaf = client),
    );
  }
}
