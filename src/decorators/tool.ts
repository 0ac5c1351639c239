import { DefinitionError } from '../errors';
import { noteCallers } from './bundled-copy';
import { declarationOf } from './declarations';
import type { ToolOptions } from './tool-options';

type Fields = Record<string, unknown>;

/**
 * Makes a method a tool. It stays an ordinary method for other callers. It needs a `description`, unless it is a
 * NestJS route with `@ApiOperation`.
 *
 * @example
 * \@Tool({ description: 'Find courses by keyword.' })
 * searchCourses(@Arg('keyword') keyword: string) {}
 */
export function Tool<Args = Fields, Context = Fields, State = Fields, Result = unknown, Self = unknown>(
  options?: Partial<ToolOptions<Args, Context, State, Result, Self>>,
): MethodDecorator {
  if (arguments.length > 1) throw new DefinitionError(["@Tool must be called. Write @Tool({ description: '…' })."]);
  noteCallers();
  return (owner, method) => {
    if (typeof method === 'object') {
      throw new DefinitionError([
        '@Tool was compiled as a standard decorator. Set "experimentalDecorators": true in tsconfig.json.',
      ]);
    }
    declarationOf(owner, method).tool = (options ?? {}) as ToolOptions;
  };
}
