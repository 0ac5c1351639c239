import type { Awaitable } from '../async/promises';
import type { ToolException, ToolInputError } from '../errors';
import type { ToolRuntime } from '../runtime/tool-runtime';
import type { SchemaSource, ValueType } from './value-options';

type Fields = Record<string, unknown>;

type ErrorClass = abstract new (...args: never[]) => Error;

// The type of a method, which lets a handler name a narrower error class than it was promised.
type Describe<Self, Failure> = { describe(this: Self, error: Failure): Awaitable<string> }['describe'];

/**
 * Which errors become a result for the model, and with what text: `true` for the error's message, a fixed text,
 * a function of the error, a list of error classes, or classes with a text of their own.
 */
export type ErrorPolicy<Failure = Error, Self = unknown> =
  | boolean
  | string
  | Describe<Self, Failure>
  | readonly ErrorClass[]
  | { on: readonly ErrorClass[]; message?: string | Describe<Self, Error> };

/** Options that are functions may be async, and get the toolkit instance as `this`. */
export interface ToolOptions<Args = Fields, Context = Fields, State = Fields, Result = unknown, Self = unknown> {
  /** Tells the model what the tool does and when to use it. */
  description: string;
  /** Default: the method's name in snake_case. */
  name?: string;
  /** A name for people, which MCP clients show. The model does not see it. */
  title?: string;
  /** Ends the run with this tool's result as its output. Default: `false`. */
  returnDirect?: boolean | ((this: Self, result: Result) => Awaitable<boolean>);
  /** Hands a `ToolException`, or the error classes listed, to the model. Default: `false`, so the run rejects. */
  handleToolError?: ErrorPolicy<ToolException, Self>;
  /** Replaces the feedback on invalid arguments. Default: a line for each problem. */
  handleValidationError?: string | ((this: Self, error: ToolInputError) => Awaitable<string>);
  /** How long the method may take, and how long the call may wait for its lock. Default: 5 minutes. */
  timeoutMs?: number;
  /** Further attempts after the method throws anything but a `ToolException`. Needs `idempotent`. Default: 0. */
  retries?: number;
  /** Running the same call twice does no harm, so it may be repeated after a crash. Default: `false`. */
  idempotent?: boolean;
  /** The tool changes nothing. It implies `idempotent`. Default: `false`. */
  readOnly?: boolean;
  /** The result's type, for scripts and MCP clients: `() => [Order]`, or any schema that `@Args` takes. */
  returns?: (() => ValueType) | SchemaSource;
  /** The call is validated and guarded here, and answered by somebody else through `resume`. Default: `false`. */
  external?: boolean;
  /** Calls with the same key run one at a time: across tools, and across the processes that share a database. */
  lock?: (this: Self, args: Args, runtime: ToolRuntime<Context, State>) => Awaitable<string>;
  /** While false, the model does not see the tool, and a call to it is answered as a call to an unknown tool. */
  enabled?: (this: Self, runtime: ToolRuntime<Context, State>) => Awaitable<boolean>;
  /** Refuses one call when false. It runs after validation and before approval. */
  authorize?: (this: Self, args: Args, runtime: ToolRuntime<Context, State>) => Awaitable<boolean>;
  /** A person must approve the call first. Default: `false`. */
  approval?: boolean | ((this: Self, args: Args, runtime: ToolRuntime<Context, State>) => Awaitable<boolean>);
}
