import type { JsonSchema } from '../messages/tool-definition';

/** A class, whatever its constructor takes. */
export type Class<Instance = object> = new (...args: never[]) => Instance;

/** The type of whole numbers: `@Arg('seats', { type: () => Int })`. */
export const Int: unique symbol = Symbol.for('toolwright.Int');

/** `String`, `Number`, `Int`, `Boolean`, `Date`, `Object` (a free-form record), a DTO class, or `[T]` for a list. */
export type ValueType = Class<unknown> | typeof Int | readonly ValueType[];

/** The options of `@Arg` and `@Field`. The constraints mean what they mean in JSON Schema. */
export interface ValueOptions {
  /** Tells the model what to put here. */
  description?: string;
  /** Needed where reflection cannot tell: lists, unions, whole numbers, and everywhere under tsx or esbuild. */
  type?: () => ValueType;
  /** The model may leave it out. Default: `false`, or `true` when there is a `default`. */
  optional?: boolean;
  /** `null` is a value of its own, and reaches the method. Default: `false`. */
  nullable?: boolean;
  /** What the method receives when the model leaves it out. */
  default?: unknown;
  /** The allowed values: a list or a TypeScript enum. On a list, it applies to the items. */
  enum?: readonly (string | number | boolean | null)[] | Record<string, string | number>;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string | RegExp;
  format?: string;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  minProperties?: number;
  maxProperties?: number;
}

export interface ArgsOptions {
  /** Keys of the schema that the model never sees. They are filled from the run's context. */
  fromContext?: readonly string[];
  /** The context may lack those of them that the schema does not require. Default: `false`. */
  optional?: boolean;
}

/** A schema from a library that implements Standard Schema and Standard JSON Schema, such as zod 4. */
interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly vendor: string;
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** A class-validator DTO (or a function that returns one), a Standard JSON Schema, or a JSON Schema. */
export type SchemaSource<Output = unknown> =
  Class<Output> | (() => Class<Output>) | StandardSchema<Output> | JsonSchema;
