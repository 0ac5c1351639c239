import type { ToolOptions } from '../../decorators/tool-options';
import type { ToolRuntime } from '../../runtime/tool-runtime';
import type { InputSchema } from '../../schema';
import type { ToolDefinition } from '../../messages/tool-definition';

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
  options: ToolOptions;
  /** What `returns` declared. */
  returns?: InputSchema;
  method: string | symbol;
  instance(): object;
}
