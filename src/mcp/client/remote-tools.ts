import { setTimeout as sleep } from 'node:timers/promises';
import { createTool, DefinitionError, scanToolkits, ToolwrightError, UsageError } from '../../index';
import type { JsonSchema } from '../../index';
import { reporter } from '../../async/reporter';
import { definedOnly } from '../../json/plain-json';
import { isObject } from '../../json/json-value';
import { ChangingToolkit } from '../../tools/scan/changing-toolkit';
import { clientSdk } from '../sdk';
import { callRemote } from './call-remote';
import { Link } from './link';
import { listTools } from './list-tools';
import { labelOf } from './options';
import type { ConnectMcpOptions, McpTool } from './options';
import { usableSchema } from './remote-schema';
import { localNames } from './tool-names';

/** A server that announces a change whenever it is asked must not keep us asking without a pause. */
const PAUSE_MS = 100;
/** How long a finished call waits for the list that it may have changed. */
const PATIENCE_MS = 2000;

/** A server's tools as toolkits, kept up with the server's list. */
export class RemoteTools {
  readonly link: Link;
  readonly toolkit: ChangingToolkit;
  skipped: { name: string; reason: string }[] = [];
  private readonly onError: (error: unknown) => void;
  private names = new Map<string, string>();
  private listed?: string;
  private reading?: Promise<void>;
  private nextReading?: Promise<void>;

  constructor(private readonly options: ConnectMcpOptions) {
    this.onError = reporter(options.onError);
    this.toolkit = new ChangingToolkit((mistake) =>
      this.onError(new ToolwrightError(`A tool of ${labelOf(options)} was left out: ${mistake}`)),
    );
    this.link = new Link(options, () => this.refresh());
  }

  /** Reads the list for the first time. A server may add tools as soon as it knows its client, so that is awaited too. */
  async start(): Promise<void> {
    await this.track(this.read(this.link.use(listTools)));
    await this.upToDate();
    const { filter } = this.options;
    const missing = Array.isArray(filter) ? filter.find((name) => !this.names.has(name)) : undefined;
    if (missing === undefined) return;
    const names = JSON.stringify([...this.names.keys()]);
    throw new UsageError(`\`filter\` names "${missing}", which the server does not have. Pick from ${names}.`);
  }

  /** One reading runs at a time, and all changes announced meanwhile share the next. If it fails, the old list stays. */
  private refresh(): void {
    const read = (): Promise<void> =>
      this.track(
        this.read(this.link.useIfOpen(listTools)).catch((error) => void (this.link.isClosed || this.onError(error))),
      );
    if (!this.reading) return void read();
    this.nextReading ??= this.reading
      .then(() => sleep(PAUSE_MS))
      .then(() => {
        this.nextReading = undefined;
        return read();
      });
  }

  private track(reading: Promise<void>): Promise<void> {
    const forget = (): void => void (this.reading === tracked && !this.nextReading && (this.reading = undefined));
    const tracked = (this.reading = reading.then(forget, forget));
    return reading;
  }

  private async upToDate(): Promise<void> {
    const pending = this.nextReading ?? this.reading;
    if (pending) await Promise.race([pending, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  private async read(listing: Promise<McpTool[] | undefined>): Promise<void> {
    const { options } = this;
    const tools = await listing.catch((cause: Error) => {
      if (cause instanceof UsageError) throw cause;
      const advice = this.listed === undefined ? adviceOn(cause) : '';
      throw new ToolwrightError(`Could not get the tools of ${labelOf(options)}: ${cause.message}${advice}`, { cause });
    });
    const listed = JSON.stringify(tools);
    if (!tools || listed === this.listed) return;
    this.names = localNames(
      tools.map(({ name }) => name),
      options.prefix,
      this.names,
    );
    const toolkits: object[] = [];
    const skipped: RemoteTools['skipped'] = [];
    for (const tool of await picked(tools, options.filter)) {
      const { name } = tool;
      const offer = offerOf(tool);
      if ('schema' in offer) toolkits.push(await this.toolkitOf(tool, offer.schema));
      else skipped.push({ name, reason: offer.reason });
    }
    for (const { name, reason } of skipped.filter((one) => !this.skipped.some((old) => old.name === one.name))) {
      const what = `The tool ${JSON.stringify(name)} of ${labelOf(options)} was skipped`;
      this.onError(new ToolwrightError(`${what}: ${reason} Leave it out with \`filter\`.`));
    }
    this.listed = listed;
    this.skipped = skipped;
    this.toolkit.toolkits = toolkits;
  }

  private async toolkitOf(tool: McpTool, schema: JsonSchema): Promise<object> {
    const { link, onError } = this;
    const chosen = (await this.options.toolOptions?.(tool)) ?? {};
    if (!isObject(chosen)) {
      throw new UsageError('connectMcp: toolOptions must give an object, such as { approval: true }.');
    }
    return createTool({
      name: this.names.get(tool.name)!,
      title: firstText(tool.title, tool.annotations?.title),
      description: firstText(tool.description, tool.title) ?? `The tool ${tool.name}.`,
      handleToolError: true,
      ...definedOnly(chosen),
      schema,
      // A call that switches tools on must find them there on the model's next step.
      run: (args, runtime) => callRemote(link, { tool, args, runtime, onError }).finally(() => this.upToDate()),
    });
  }
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === 'string' && value.trim() !== '');
}

async function picked(tools: McpTool[], filter: ConnectMcpOptions['filter']): Promise<McpTool[]> {
  const isPicked = typeof filter === 'function' ? filter : ({ name }: McpTool) => filter?.includes(name) ?? true;
  const verdicts = await Promise.all(tools.map((tool) => isPicked(tool)));
  return tools.filter((_, index) => verdicts[index]);
}

/** The schema to offer a tool with, or why it cannot be called. */
function offerOf({ inputSchema, execution }: McpTool): { schema: JsonSchema } | { reason: string } {
  if (execution?.taskSupport === 'required') return { reason: 'it runs only as an MCP task, and we start none.' };
  try {
    const schema = usableSchema(inputSchema);
    scanToolkits([createTool({ name: 'trial', description: 'A trial.', schema, run() {} })]);
    return { schema };
  } catch (error) {
    const lines = error instanceof DefinitionError ? error.mistakes : [`${(error as Error).message}.`];
    return { reason: lines.map((line) => line.replace(/^createTool\([^:]*: /, '').replace(/\p{Cc}/gu, ' ')).join(' ') };
  }
}

/** These are the statuses by which the specification tells a server of the older transport. */
function adviceOn(error: Error): string {
  const status = error instanceof clientSdk().SdkHttpError ? error.status : 0;
  if (![400, 404, 405].includes(status)) return '';
  return (
    `\nIt answered a POST with status ${status}. If the address is right, the server may speak only the older ` +
    'HTTP+SSE transport: pass transport: new SSEClientTransport(url), from @modelcontextprotocol/client.'
  );
}
