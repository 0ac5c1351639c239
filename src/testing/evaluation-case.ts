import { inspect, isDeepStrictEqual } from 'node:util';
import { textOf, UsageError } from '../index';
import type { AgentResult, InvokeOptions, Message, ToolRegistry } from '../index';
import { excerpt } from '../json/excerpt';
import { isPlainObject } from '../json/plain-json';
import { isObject } from '../json/json-value';
import { checkOptions, FUNCTION, isFunction, isText, LIST, OBJECT, TEXT } from '../options/check-options';
import type { OptionRules } from '../options/check-options';

type Fields = Record<string, unknown>;

/** A method that was started, with its arguments after repair and defaults. It may have thrown. */
export interface CallThatRan {
  name: string;
  args: Fields;
}

/**
 * A tool's name, or its name and some of its arguments. An object matches if the keys that it names do, a list if all
 * its items do, and a regular expression or a function tests the value in its place.
 */
export type ExpectedCall = string | { name: string; args?: Fields | ((args: Fields) => boolean) };

/** A conversation, and what must come of it. */
export interface EvaluationCase<Context = object, State = Fields, Output = unknown> extends Pick<
  InvokeOptions<Context, State>,
  'context' | 'state' | 'approve' | 'request'
> {
  /** Default: the last message. */
  name?: string;
  /** What the user says, a turn for each. All up to the last message of another role is history, and is not run. */
  messages: string | readonly (string | Message)[];
  /** Each needs a call of its own, in any order. */
  mustRun?: readonly ExpectedCall[];
  mustNotRun?: readonly ExpectedCall[];
  /** Gets the last turn's result. The trial fails if it throws, or gives a falsy value other than `undefined`. */
  check?: (result: AgentResult<State, Output>, ran: readonly CallThatRan[]) => unknown;
}

const isFromUser = (message: unknown): boolean => isText(message) || Object(message).role === 'user';

const RULES: OptionRules<EvaluationCase> = {
  name: TEXT,
  messages: [(value) => isFromUser([value].flat().at(-1)), 'a text, or a list that ends with a message of the user'],
  context: OBJECT,
  state: OBJECT,
  approve: FUNCTION,
  request: OBJECT,
  mustRun: LIST,
  mustNotRun: LIST,
  check: FUNCTION,
};

const CALL_RULES: OptionRules<Exclude<ExpectedCall, string>> = {
  name: TEXT,
  args: [(value) => isObject(value) || isFunction(value), 'an object or a function'],
};

/** A misspelt name under `mustNotRun` would pass every trial, so mistakes are refused before any model is asked. */
export function checkCase(entry: EvaluationCase, where: string, tools: ToolRegistry): void {
  checkOptions(where, entry, RULES);
  if (entry.messages === undefined) throw new UsageError(`${where}: give it messages.`);
  const expected = [...(entry.mustRun ?? []), ...(entry.mustNotRun ?? [])].map(inFull);
  if (expected.length === 0 && !entry.check) throw new UsageError(`${where}: give it mustRun, mustNotRun or check.`);
  for (const call of expected) {
    checkOptions(where, call, CALL_RULES);
    const tool = tools.lookup.find(call.name);
    if (!tool) {
      const names = tools.definitions().map(({ name }) => name);
      throw new UsageError(`${where}: there is no tool "${call.name}", only: ${excerpt(names.join(', '), 1000)}.`);
    }
    const { definition, options, fromContext } = tool;
    const { properties, additionalProperties } = definition.parameters;
    if (options.external) {
      throw new UsageError(
        `${where}: ${call.name} is external, and never runs. Look for it in result.pending, in check.`,
      );
    }
    const known = [...Object.keys(properties ?? {}), ...(fromContext?.keys ?? [])];
    const stray = additionalProperties === false && Object.keys(call.args ?? {}).find((key) => !known.includes(key));
    if (stray) throw new UsageError(`${where}: ${call.name} has no argument "${stray}", only: ${known.join(', ')}.`);
  }
}

export function nameOf({ name, messages }: EvaluationCase): string {
  const last = [messages].flat().at(-1)!;
  return name ?? (typeof last === 'string' ? last : textOf(last.content));
}

export function forbiddenCalls({ mustNotRun = [] }: EvaluationCase, ran: readonly CallThatRan[]): string[] {
  const forbidden = ran.filter((call) => mustNotRun.some((expected) => isMetBy(expected, call)));
  return forbidden.map((call) => `${describe(call)} ran, and must not.`);
}

export function missingCalls({ mustRun = [] }: EvaluationCase, ran: readonly CallThatRan[]): string[] {
  const claims = new Map<CallThatRan, ExpectedCall>();
  // A loose expectation gives up the call that it has claimed if another will do for it.
  const claim = (expected: ExpectedCall, tried = new Set<CallThatRan>()): boolean =>
    ran.some((call) => {
      if (tried.has(call) || !isMetBy(expected, call)) return false;
      if (claims.has(call) && !claim(claims.get(call)!, tried.add(call))) return false;
      claims.set(call, expected);
      return true;
    });
  const instead = ran.length > 0 ? `What ran: ${ran.map(describe).join(', ')}` : 'Nothing ran.';
  return mustRun.flatMap((expected) =>
    claim(expected) ? [] : `${describe(inFull(expected))} did not run. ${instead}`,
  );
}

function inFull(call: ExpectedCall): Exclude<ExpectedCall, string> {
  return typeof call === 'string' ? { name: call } : call;
}

function isMetBy(expected: ExpectedCall, call: CallThatRan): boolean {
  const { name, args = {} } = inFull(expected);
  return name === call.name && matches(args, call.args);
}

function matches(expected: unknown, actual: unknown): boolean {
  if (typeof expected === 'function') return Boolean(expected(actual));
  if (expected instanceof RegExp) return typeof actual === 'string' && actual.search(expected) >= 0;
  if (Array.isArray(expected)) {
    const isAsLong = Array.isArray(actual) && actual.length === expected.length;
    return isAsLong && expected.every((item, index) => matches(item, actual[index]));
  }
  if (!isPlainObject(expected)) return isDeepStrictEqual(expected, actual);
  return isObject(actual) && Object.entries(expected).every(([key, value]) => matches(value, actual[key]));
}

function describe({ name, args }: { name: string; args?: unknown }): string {
  return args ? `${name} ${inspect(args, { depth: 4, breakLength: Infinity, compact: true })}` : name;
}
