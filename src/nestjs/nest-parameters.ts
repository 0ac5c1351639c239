import type { ExecutionContext, Type } from '@nestjs/common';

/** One of Nest's parameter decorators, as it recorded itself. */
export interface NestParameter {
  index: number;
  /** Absent for those that toolwright has no need to tell apart. */
  kind?: 'request' | 'body' | 'query' | 'path' | 'upload';
  /** The decorator's argument, such as the name in `@Param('id')`. */
  data?: unknown;
  /** Classes or instances. */
  pipes: object[];
  /** The Standard Schema that Nest 12 takes. */
  schema?: unknown;
  /** Of a decorator from `createParamDecorator`. */
  factory?: (data: unknown, context: ExecutionContext) => unknown;
}

/** By the numbers of Nest's `RouteParamtypes`. */
const KINDS: Record<string, NestParameter['kind']> = {
  0: 'request',
  3: 'body',
  4: 'query',
  5: 'path',
  8: 'upload',
  9: 'upload',
  12: 'upload',
};

export function nestParametersOf(type: Type, method: string | symbol): NestParameter[] {
  const recorded: Record<string, NestParameter> = Reflect.getMetadata('__routeArguments__', type, method) ?? {};
  return Object.entries(recorded)
    .map(([key, parameter]) => ({ ...parameter, kind: KINDS[key.split(':')[0]] }))
    .sort((first, second) => first.index - second.index);
}
