import type { Awaitable } from '../../async/promises';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import type { ToolOptions } from '../../decorators/tool-options';
import type { ToolRuntime } from '../../runtime/tool-runtime';
import type { InputSchema } from '../../schema';
import type { ToolDefinition } from '../../messages/tool-definition';

/**
 * The key of an option that marks an outer call: one that only makes other calls, as a script or a sub-agent does.
 * It takes no `maxConcurrency` slot and no `wrapMethod`. `isRecorded` if the log is sure to hold the calls inside.
 */
export const OUTER = Symbol('outer call');

/** The key of the option that holds an outer call's tools, where those are not its agent's. */
export const INNER_TOOLS = Symbol('inner tools');

/** What the method of an outer call returns while calls inside it wait. */
export const PAUSED = Symbol('paused');

/** How a method's parameters are filled. */
export interface Signature {
  schema: InputSchema;
  /** The keys of the schema that come from the context, and whether the context may lack them. */
  fromContext?: { keys: readonly string[]; optional: boolean };
  /** For each parameter in order, the function that gives its value. Only a user's injector is awaited. */
  parameters: {
    valueOf(args: Record<string, unknown>, call: { readonly runtime: ToolRuntime }): unknown;
    isAwaited?: boolean;
  }[];
}

/** All that the pipeline needs to know about a tool. */
export interface ScannedTool extends Signature {
  /** The name of its class, for people to read. */
  toolkit: string;
  definition: ToolDefinition;
  /** With what they imply filled in. */
  options: ToolOptions & {
    [OUTER]?: { isRecorded: boolean };
    [INNER_TOOLS]?: { find(name: string): ScannedTool | undefined };
  };
  /** What `returns` declared. */
  returns?: InputSchema;
  method: string | symbol;
  /** One of the agent's own, such as `read_result`. */
  isBuiltIn?: true;
  /** The class of the toolkit. */
  owner: Class;
  /** Gives the toolkit's instance. A container gets the runtime of the call that it is for. */
  resolve(call?: { readonly runtime: ToolRuntime }): Awaitable<object>;
  /** For a tool that is an HTTP route, such as `GET /users/:id`. */
  route?(): string;
  /** A framework's way to run the tool, round `callMethod` or in its place. */
  run?(callMethod: () => unknown, args: Record<string, unknown>, runtime: ToolRuntime): Promise<unknown>;
  /** How the tool's framework writes results throughout the application. */
  serialization?(): Serialization | undefined;
  /** The text of an error that the tool's framework means for the caller. It is an answer, so it is not retried. */
  answerTo?(error: unknown): string | undefined;
}
