import type { ValueOptions } from '../../decorators/value-options';
import { DefinitionError } from '../../errors';
import { frozenCopy } from '../../json/frozen-copy';
import { schemaOfArgs } from '../../schema';
import type { ActiveCall } from '../../tools/call/active-call';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { BuiltInTool } from '../catalogue/catalogue';
import { callInRun } from '../loop/run';
import type { CallInRun } from '../loop/run';

export interface BuiltInSpec<Args = never> {
  name: string;
  description: string;
  args: Record<string, ValueOptions>;
  /** Default: read-only, with a `ToolException` told to the model. */
  options?: Omit<ScannedTool['options'], 'description'>;
  /** It gets the run itself, which an application's tool never does. */
  run(args: Args, call: CallInRun): unknown;
}

/** A tool of the agent's own, which goes through the same pipeline as the application's. */
export function builtInTool(spec: BuiltInSpec): BuiltInTool {
  let tool: ScannedTool | undefined;
  return { name: spec.name, named: (name) => (tool ??= assemble({ ...spec, name })) };
}

function assemble(spec: BuiltInSpec): ScannedTool {
  const { name, description, args, options = { readOnly: true, idempotent: true, handleToolError: true } } = spec;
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
    options: { ...options, description },
    isBuiltIn: true,
    toolkit: 'built in',
    owner: Object,
    resolve: () => spec,
    method: 'run',
    schema,
    parameters: [{ valueOf: (values) => values }, { valueOf: (_, call) => callInRun(call as ActiveCall) }],
  };
}
