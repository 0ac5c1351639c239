import type { ToolOptions } from '../decorators/tool-options';
import type { ToolRuntime } from '../runtime/tool-runtime';
import type { InputSchema } from '../schema';
import type { ToolDefinition } from './tool-definition';

/** How a method's parameters are filled. */
export interface Signature {
  schema: InputSchema;
  /** The keys of the schema that come from the context. */
  fromContext: readonly string[];
  /** For each parameter in order, the function that gives its value. */
  parameters: ((args: Record<string, unknown>, runtime: ToolRuntime) => unknown)[];
  /** The places of the injected parameters, whose values may be promises. */
  injected: number[];
}

/** All that the pipeline needs to know about a tool. */
export interface ScannedTool extends Signature {
  /** The name of its class, for people to read. */
  toolkit: string;
  definition: ToolDefinition;
  options: ToolOptions;
  method: string | symbol;
  instance(): object;
}
