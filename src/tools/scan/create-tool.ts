import { Args } from '../../decorators/arguments';
import { InjectRuntime } from '../../decorators/injectors';
import { Tool } from '../../decorators/tool';
import type { ToolOptions } from '../../decorators/tool-options';
import type { SchemaSource } from '../../decorators/value-options';
import { DefinitionError } from '../../errors';
import type { ToolRuntime } from '../../runtime/tool-runtime';

type Fields = Record<string, unknown>;

export interface CreateToolOptions<Input, Context, Result> extends ToolOptions<
  Input,
  Context,
  Fields,
  Awaited<Result>
> {
  name: string;
  /** Anything that `@Args` takes. Default: no arguments. */
  schema?: SchemaSource<Input>;
  /** Needed unless the tool is `external`. */
  run?(args: Input, runtime: ToolRuntime<Context>): Result;
}

/**
 * A toolkit of one tool, for tools that are known only at run time. List it in `toolkits` like any other.
 *
 * @example createTool({ name: 'ping', description: 'Check the line.', run: () => 'pong' })
 */
export function createTool<Input = Fields, Context = Fields, Result = unknown>(
  options: CreateToolOptions<Input, Context, Result>,
): object {
  const { schema = { type: 'object', properties: {}, additionalProperties: false }, run, ...toolOptions } = options;
  if (run === undefined ? !options.external : typeof run !== 'function') {
    throw new DefinitionError([
      `createTool(${JSON.stringify(options.name)}): run must be a function of the arguments.`,
    ]);
  }
  class CreatedTool {
    run(args: Input, runtime: ToolRuntime<Context>): Result {
      return run!(args, runtime);
    }
  }
  Object.defineProperty(CreatedTool, 'name', { value: `createTool(${JSON.stringify(options.name)})` });
  Args(schema)(CreatedTool.prototype, 'run', 0);
  InjectRuntime()(CreatedTool.prototype, 'run', 1);
  Tool(toolOptions)(CreatedTool.prototype, 'run', {});
  return new CreatedTool();
}
