import { declareParameter } from './declarations';
import type { SchemaSource, ValueOptions } from './value-options';

/**
 * One argument from the model.
 *
 * @example \@Arg('limit', { type: () => Int, minimum: 1, default: 10 }) limit: number
 */
export function Arg(name: string, options: ValueOptions = {}): ParameterDecorator {
  return declareParameter({ kind: 'arg', name, options });
}

export interface ArgsOptions {
  /** Keys of the schema that the model never sees. They are filled from the run's context. */
  fromContext?: readonly string[];
}

/**
 * All the arguments as one object: a class-validator DTO, a JSON Schema, or a Standard JSON Schema such as zod's.
 * Without a schema, the parameter's type is the DTO.
 *
 * @example \@Args() booking: BookingDto
 */
export function Args(schema?: SchemaSource, options: ArgsOptions = {}): ParameterDecorator {
  return declareParameter({ kind: 'args', source: schema, fromContext: options.fromContext ?? [] });
}
