import { declareParameter } from './declarations';
import type { ArgsOptions, SchemaSource, ValueOptions } from './value-options';

/**
 * One argument from the model.
 *
 * @example \@Arg('limit', { type: () => Int, minimum: 1, default: 10 }) limit: number
 */
export function Arg(name: string, options: ValueOptions = {}): ParameterDecorator {
  return declareParameter({ kind: 'arg', name, options });
}

/**
 * All the arguments as one object: a class-validator DTO, a JSON Schema, or a Standard JSON Schema such as zod's.
 * Without a schema, the parameter's type is the DTO, and the options may come first.
 *
 * @example \@Args() booking: BookingDto
 */
export function Args(schema?: SchemaSource | ArgsOptions, options: ArgsOptions = {}): ParameterDecorator {
  // No schema has this key, and reading the options as one would switch validation off.
  if (schema && Object.hasOwn(schema, 'fromContext'))
    return declareParameter({ kind: 'args', options: schema as ArgsOptions });
  return declareParameter({ kind: 'args', source: schema as SchemaSource | undefined, options });
}
