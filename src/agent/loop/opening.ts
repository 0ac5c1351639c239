import { ToolException, UsageError } from '../../errors';
import type { Decision, ExternalResult } from '../../messages/approval';
import type { Message } from '../../messages/message';
import { MODEL } from '../../models/to-chat-model';
import { isObject } from '../../json/json-value';
import {
  checkOptions,
  COUNT,
  FLAG,
  FUNCTION,
  isFunction,
  isText,
  LIST,
  OBJECT,
  SIGNAL,
} from '../../options/check-options';
import type { OptionRules, Rule } from '../../options/check-options';
import type { RunRequest } from '../../tools/middleware';
import { toJsonValue } from '../../tools/results/to-json-value';
import type { InvokeOptions, ResumeOptions } from '../../tools/run-options';
import { messagesOf } from './input';

/** What a run adds to its conversation before its first step. It is plain JSON, but for a threadless run's state. */
export interface Opening {
  /** Absent when a thread is resumed. */
  messages?: Message[];
  messageId?: string;
  replaces?: string;
  state?: object;
  decisions?: Record<string, Decision>;
  results?: Record<string, ExternalResult>;
  regenerate?: true;
  unlessCancelled?: boolean;
}

const orNull = ([isValid, expected]: Rule): Rule => [(value) => value === null || isValid(value), expected];
const ID: Rule = [(value) => isText(value) && value !== '', 'a string that is not empty'];

const INVOKE_RULES: OptionRules<InvokeOptions> = {
  context: [(value) => typeof value === 'object', 'an object, such as { userId }'],
  state: orNull(OBJECT),
  store: orNull([(value) => isFunction(Object(value).put), 'a Store']),
  signal: orNull(SIGNAL),
  tags: orNull(LIST),
  metadata: orNull(OBJECT),
  callbacks: orNull([(value) => Array.isArray(value) && value.every(isFunction), 'a list of functions']),
  approve: orNull(FUNCTION),
  request: [() => true, 'a request'],
  model: MODEL,
  maxSteps: COUNT,
  maxTotalTokens: COUNT,
  toolChoice: [
    (value) =>
      ['auto', 'required', 'none'].includes(value as string) || (isObject(value) && isText(Object(value).name)),
    "'auto', 'required', 'none' or { name }",
  ],
  detailed: FLAG,
  unlessCancelled: FLAG,
  threadId: ID,
  messageId: ID,
  replaces: ID,
};

const RESUME_RULES: OptionRules<InvokeOptions & ResumeOptions> = {
  ...INVOKE_RULES,
  decisions: OBJECT,
  results: OBJECT,
};

/** Checks all of a request that can be checked without its thread. */
export function openingOf({ input, options, regenerate }: RunRequest): Opening {
  const { threadId, messageId, replaces, state, decisions, results, unlessCancelled } = options;
  if (input === undefined) {
    checkOptions('resume', options, RESUME_RULES);
    const given = Object.entries(results ?? {}).map(([id, value]) => [id, externalResultOf(value)]);
    return { state, decisions, results: Object.fromEntries(given), regenerate, replaces, unlessCancelled };
  }
  checkOptions('invoke', options as InvokeOptions, INVOKE_RULES);
  if (threadId !== undefined) return { messages: messagesOf(input, true), messageId, replaces, state, unlessCancelled };
  if (replaces !== undefined) throw new UsageError('`replaces` edits a message of a thread, so it needs a threadId.');
  return { messages: messagesOf(input, false), state };
}

function externalResultOf(value: unknown): ExternalResult {
  return value instanceof ToolException ? { error: value.message } : { value: toJsonValue(value) };
}
