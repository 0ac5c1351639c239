import { CredentialsError, scanToolkits, UsageError } from '../../index';
import type { RegistryOptions, ToolkitEntry, ToolRegistry } from '../../index';
import type { Awaitable } from '../../async/promises';
import { reporter } from '../../async/reporter';
import { definedOnly } from '../../json/plain-json';
import { identity } from '../sdk';
import type { AuthInfo, ServerContext } from '../sdk-types';

/** What the `context` function learns of a request. */
export interface McpCaller {
  /** Empty unless the request came over HTTP. */
  headers: Headers;
  /** What your middleware put in `request.auth`. */
  authInfo?: AuthInfo;
  /** The HTTP request, as your framework gave it to the handler. */
  request?: object;
}

export interface McpServerOptions<Context extends object = Record<string, unknown>> extends RegistryOptions<Context> {
  /** Toolkits, or a registry such as `agent.tools`, which brings its own store, scope and middleware. */
  toolkits: readonly ToolkitEntry[] | ToolRegistry;
  /**
   * The context of every call, or a function that builds it from each request. To refuse a request, give nothing
   * or throw a `CredentialsError` (status 401), or throw a `Response`. Any other error is an outage: status 500.
   */
  context?: Context | ((caller: McpCaller) => Awaitable<Context | undefined>);
  /** Asks the client's user about a call that needs approval. Default: `false`, so such a call is refused. */
  elicitApproval?: boolean;
  /** Gets the errors whose text is kept from the client. Default: prints them on standard error. */
  onError?: (error: unknown) => unknown;
  /** Default: `'toolwright'`. */
  name?: string;
  /** Default: toolwright's version. */
  version?: string;
  /** Tells the client's model how to use the tools. */
  instructions?: string;
}

type CallerOptions = { context?: object; request?: object };

/** What the connections and requests of one service share. */
export interface Service {
  tools: ToolRegistry;
  info: { name: string; version: string };
  instructions: string | undefined;
  elicitApproval: boolean;
  /** Builds the context of an HTTP request, once for all that it asks. */
  admit(request: Request, caller: McpCaller): Promise<void>;
  callerOptions(http: ServerContext['http']): Promise<CallerOptions>;
  report(error: unknown): void;
}

export function serviceOf<Context extends object>(options: McpServerOptions<Context>): Service {
  const { toolkits, context, elicitApproval, onError, name, version, instructions, ...rest } = options;
  const ours = identity();
  const admitted = new WeakMap<Request, CallerOptions>();
  const build = async (caller: McpCaller): Promise<CallerOptions> => {
    if (typeof context !== 'function') return { context, request: caller.request };
    const built = await context(caller);
    if (!built) throw new CredentialsError('The request has no context.');
    return { context: built, request: caller.request };
  };
  const tools = registryOf(toolkits, rest);
  // A mistake in `returns` shows on its first use, which should be now.
  for (const { returns } of tools.scanned) void returns?.jsonSchema;
  return {
    tools,
    info: { name: name ?? ours.name, version: version ?? ours.version },
    instructions,
    elicitApproval: elicitApproval === true,
    admit: async (request, caller) => void admitted.set(request, await build(caller)),
    callerOptions: async ({ req, authInfo } = {}) =>
      (req && admitted.get(req)) ?? build({ headers: req?.headers ?? new Headers(), authInfo }),
    report: reporter(onError),
  };
}

function registryOf<Context>(toolkits: McpServerOptions['toolkits'], options: RegistryOptions<Context>): ToolRegistry {
  const given = definedOnly(options);
  if (!toolkits || !('enabledDefinitions' in Object(toolkits))) {
    return scanToolkits(toolkits as ToolkitEntry[], given);
  }
  const [first] = Object.keys(given);
  if (!first) return toolkits as ToolRegistry;
  throw new UsageError(
    `The option "${first}" does not apply to a ToolRegistry, which has its own settings. ` +
      'Set it where the registry is made, or pass a list of toolkits.',
  );
}
