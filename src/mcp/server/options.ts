import type { AuthInfo } from '@modelcontextprotocol/server';
import { scanToolkits, UsageError } from '../../index';
import type { RegistryOptions, ToolkitEntry, ToolRegistry } from '../../index';
import { reporter } from '../../async/reporter';
import { identity } from '../sdk';

/** What the `context` function learns of a request. */
export interface McpCaller {
  /** Empty unless the request came over HTTP. */
  headers: Headers;
  /** What your middleware put in `request.auth`. */
  authInfo?: AuthInfo;
}

export interface McpServerOptions<Context extends object = Record<string, unknown>> extends RegistryOptions<Context> {
  /** Toolkits, or a registry such as `agent.tools`, which brings its own store, scope and middleware. */
  toolkits: readonly ToolkitEntry[] | ToolRegistry;
  /**
   * The context of every call, or a function that builds it from each request. If the function throws, the request is
   * refused: over HTTP with status 401, or with the `Response` that was thrown.
   */
  context?: Context | ((caller: McpCaller) => Context | Promise<Context>);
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

/** What the connections and requests of one service share. */
export interface Service {
  tools: ToolRegistry;
  info: { name: string; version: string };
  instructions: string | undefined;
  elicitApproval: boolean;
  contextOf(request: Request | undefined, authInfo: AuthInfo | undefined): Promise<object | undefined>;
  report(error: unknown): void;
}

export function serviceOf<Context extends object>(options: McpServerOptions<Context>): Service {
  const { toolkits, context, elicitApproval, onError, name, version, instructions, ...rest } = options;
  const ours = identity();
  // An HTTP request is asked for its context twice: to admit it, and to run its call.
  const built = new WeakMap<Request, Promise<object | undefined>>();
  const build = async (caller: McpCaller): Promise<object | undefined> =>
    typeof context === 'function' ? context(caller) : context;
  return {
    tools: registryOf(toolkits, rest),
    info: { name: name ?? ours.name, version: version ?? ours.version },
    instructions,
    elicitApproval: elicitApproval === true,
    contextOf(request, authInfo): Promise<object | undefined> {
      if (!request) return build({ headers: new Headers(), authInfo });
      if (!built.has(request)) built.set(request, build({ headers: request.headers, authInfo }));
      return built.get(request)!;
    },
    report: reporter(onError),
  };
}

function registryOf<Context>(toolkits: McpServerOptions['toolkits'], options: RegistryOptions<Context>): ToolRegistry {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  if (!toolkits || !('enabledDefinitions' in Object(toolkits))) {
    return scanToolkits(toolkits as ToolkitEntry[], Object.fromEntries(given));
  }
  if (given.length === 0) return toolkits as ToolRegistry;
  throw new UsageError(
    `The option "${given[0][0]}" does not apply to a ToolRegistry, which has its own settings. ` +
      'Set it where the registry is made, or pass a list of toolkits.',
  );
}
