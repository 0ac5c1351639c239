import type { JsonSchema } from '../messages/tool-definition';
import type { Problem } from '../errors';
import type { Flatten } from './as-json';
import type { StructureOptions } from './structure/structure';

/** Where a method has `@Arg`s beside its `@Args`, the key of the checked value that holds the value for `@Args`. */
export const WHOLE = Symbol('@Args');

/** Takes one definition mistake: a whole line, with its place and its fix. */
export type Report = (mistake: string) => void;

export interface CheckOptions {
  /** The values of the keys that are hidden from the model. They are validated, and never quoted in a problem. */
  hidden?: Record<string, unknown>;
  /** Numbers whose spelling was lost in parsing, and which therefore cannot be repaired into strings. */
  respelled?: readonly number[];
}

/** A value that a property has though it was left out. */
export interface Default {
  path: string;
  /** Equal for equal values. */
  text: string;
  /** Puts the value of another text in its place. Says whether it could, which needs plain data of the same type. */
  replace(text: string): boolean;
}

export type Checked<Value> =
  | {
      ok: true;
      /** What the method receives: a fresh value with defaults, dates and DTO instances. */
      value: Value;
      /** The input as JSON after repair, without defaults or hidden keys. It may share parts with the input. */
      repaired: unknown;
      /** The paths, such as `lines[0].note`, at which `null` counted as left out. Absent if there are none. */
      droppedNulls?: string[];
      /**
       * `repaired` with the defaults that will apply, so that checking it gives the same value even where a default
       * differs each time. It reads them from `value`: call it before the method runs.
       */
      withDefaults(): unknown;
      /** The defaults in `value` that this JSON lacks. `withDefaults` leaves out those that cannot be sent. */
      defaultsBeyond(json: unknown): Default[];
    }
  | { ok: false; problems: Problem[] };

/** What the model is shown, and the function that enforces the same. */
export interface InputSchema<Value = unknown> {
  readonly jsonSchema: JsonSchema;
  /** What works, but may not be what the developer meant. `toolwright check` prints them. */
  readonly warnings?: readonly string[];
  /** Never changes `input`. Gives a promise only where the user's own validators need one. */
  check(input: unknown, options?: CheckOptions): Checked<Value> | Promise<Checked<Value>>;
}

/** A JSON Schema, with what it takes to hold a value to it. */
export interface Outline extends Pick<StructureOptions, 'deferred' | 'foreign'> {
  jsonSchema: JsonSchema;
  flatten?: Flatten;
  /** The property of the value that holds a key of the input. Default: the key itself. */
  propertyOf?(key: string): string;
}
