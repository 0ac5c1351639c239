import type { ValueOptions } from '../../decorators/value-options';
import { DefinitionError } from '../../errors';
import { frozenCopy } from '../../json/frozen-copy';
import { schemaOfArgs } from '../../schema';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { CallPlace } from '../records';
import type { Run } from '../run';

/** What a built-in tool works on. A user's tool never gets at the run itself. */
interface BuiltInCall {
  run: Run;
  place: CallPlace;
}

export interface BuiltInSpec<Args = never> {
  name: string;
  description: string;
  args: Record<string, ValueOptions>;
  run(args: Args, call: BuiltInCall): string | Promise<string>;
}

export interface BuiltInTool {
  definition(): ToolDefinition;
  boundTo(call: BuiltInCall): ScannedTool;
}

/** A tool of the agent's own that goes through the same pipeline. It is put together on first use. */
export function builtInTool(spec: BuiltInSpec): BuiltInTool {
  let tool: Omit<ScannedTool, 'instance'> | undefined;
  return {
    definition: () => (tool ??= assemble(spec)).definition,
    boundTo: (call) => ({
      ...(tool ??= assemble(spec)),
      instance: () => ({ run: (args: never) => spec.run(args, call) }),
    }),
  };
}

function assemble({ name, description, args }: BuiltInSpec): Omit<ScannedTool, 'instance'> {
  const declared = Object.entries(args).map(([key, options]) => ({
    name: key,
    options,
    reflected: options.type ? undefined : String,
    where: name,
  }));
  const schema = schemaOfArgs(declared, (mistake) => {
    throw new DefinitionError([mistake]);
  });
  return {
    definition: frozenCopy({ name, description, parameters: schema.jsonSchema }),
    options: { description, idempotent: true, handleToolError: true },
    toolkit: 'built in',
    method: 'run',
    schema,
    parameters: [{ valueOf: (values) => values }],
  };
}
