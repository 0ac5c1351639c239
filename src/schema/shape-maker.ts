import type { ValueOptions } from '../decorators/value-options';
import type { JsonSchema } from '../messages/tool-definition';
import type { Member, Shape } from './shape';

export interface Declaration {
  options: ValueOptions;
  reflected: unknown;
  where: string;
  decorator: '@Arg' | '@Field';
}

/** What the properties of a class need from the schema that they are in. */
export interface ShapeMaker {
  /** The keywords that class-validator is left to judge. */
  readonly deferred: Map<JsonSchema, readonly string[]>;
  complain(where: string, mistake: string): undefined;
  /** Notes something that works, but that the developer may not have meant. */
  warn(where: string, warning: string): void;
  /** Calls a type thunk, which throws if its class is not defined yet. */
  call(thunk: () => unknown, where: string): unknown;
  ofType(type: unknown, where: string): Shape | undefined;
  /** The shape that the options give, or else reflection. It never guesses. */
  infer(declaration: Declaration): Shape | undefined;
  member(key: string, declaration: Declaration, shape?: Shape): Member;
  toJson(value: unknown, schema?: JsonSchema): unknown;
  /** Whether JSON fits one part of the schema. */
  fits(schema: JsonSchema, json: unknown): boolean;
}
