import type { JsonSchema } from '../messages/tool-definition';
import type { Problem } from '../errors';

/** Takes one definition mistake: a whole line, with its place and its fix. */
export type Report = (mistake: string) => void;

export interface CheckOptions {
  /** The values of the keys that are hidden from the model. They are validated, and never quoted in a problem. */
  hidden?: Record<string, unknown>;
  /** Numbers whose spelling was lost in parsing, and which therefore cannot be repaired into strings. */
  respelled?: readonly number[];
}

export type Checked<Value> =
  | {
      ok: true;
      /** What the method receives: a fresh value with defaults, dates and DTO instances. */
      value: Value;
      /** The input as JSON after repair, without defaults or hidden keys. It may share parts with the input. */
      repaired: unknown;
    }
  | { ok: false; problems: Problem[] };

/** What the model is shown, and the function that enforces the same. */
export interface InputSchema<Value = unknown> {
  readonly jsonSchema: JsonSchema;
  /** Never changes `input`. Gives a promise only where the user's own validators need one. */
  check(input: unknown, options?: CheckOptions): Checked<Value> | Promise<Checked<Value>>;
}
