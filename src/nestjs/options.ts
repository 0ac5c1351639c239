import type { CanActivate, FactoryProvider, InjectionToken, ModuleMetadata, Type } from '@nestjs/common';
import type { Awaitable } from '../async/promises';
import type { ChatOptions } from '../chat';
import type { AgentOptions, RegistryOptions, ToolkitEntry } from '../index';
import type { McpHandlerOptions } from '../mcp';
import type { MakeHeaders } from './caller';

type Fields = Record<string, unknown>;

/** Untyped, as from Nest's own `getRequest()`: only the application knows what its guards put on it. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type GuardedRequest = any;

/** Controllers and providers, and any other toolkit that an agent takes. `'all'` is every one that has a `@Tool`. */
export type Toolkits = readonly ToolkitEntry[] | 'all';

export interface EndpointOptions {
  /** Under the global prefix, and without a version. Default: `'chat'` or `'mcp'`. */
  path?: string;
  /** They run after the global guards, as those of `@UseGuards` do. */
  guards?: readonly (CanActivate | Type<CanActivate>)[];
}

/** Its `context` gets Nest's request after the guards, so `request.user` is there. */
export type ChatEndpointOptions<Context = Fields> = EndpointOptions &
  Omit<ChatOptions<Context, GuardedRequest>, 'path'>;

export interface McpEndpointOptions<Context = Fields>
  extends EndpointOptions, Omit<McpHandlerOptions, 'toolkits' | 'context' | keyof RegistryOptions> {
  /** Default: the module's. */
  toolkits?: Toolkits;
  /** Gets Nest's request after the guards, so `request.user` is there. `undefined` refuses it. Needed for `scope`. */
  context?(request: GuardedRequest): Awaitable<Context | undefined>;
}

/** The options of an agent, and those that only the module has. */
export interface ToolwrightOptions<Context = Fields, State = Fields, Output = unknown> extends Omit<
  AgentOptions<Context, State, Output>,
  'model' | 'toolkits' | 'container'
> {
  /** Without one there is no agent, and the module only serves `mcp`. */
  model?: AgentOptions['model'];
  toolkits?: Toolkits;
  /** Makes the credentials of a run that has no `request`: a job, or a run that somebody else resumes. */
  headers?: MakeHeaders<Context>;
  /** `false` runs providers' tools without the global guards, for jobs. Routes always have them. Default: `true`. */
  globalGuards?: boolean;
  /** Mounts an endpoint for the AI SDK's `useChat`. */
  chat?: ChatEndpointOptions<Context>;
  /** Mounts an MCP endpoint. */
  mcp?: McpEndpointOptions<Context>;
}

export interface ToolwrightRootOptions<Context = Fields, State = Fields, Output = unknown> extends ToolwrightOptions<
  Context,
  State,
  Output
> {
  /** What the agent is injected by. Default: `AgentExecutor`. */
  token?: InjectionToken;
  /** The modules that export what the endpoints' guards, and `inject`, need. */
  imports?: ModuleMetadata['imports'];
}

export interface ToolwrightAsyncOptions<Context = Fields, State = Fields, Output = unknown>
  extends ToolwrightRootOptions<Context, State, Output>, Pick<FactoryProvider, 'inject'> {
  /** Gives the options that need other providers. They win over those beside it. */
  useFactory(...injected: never[]): Awaitable<ToolwrightOptions<Context, State, Output>>;
}
