import { isPlainObject } from '../json/plain-json';
import { FLAG, isText, LIST } from '../options/check-options';
import type { Rule } from '../options/check-options';
import type { Api } from './protocol';
import { Refusal } from './refusal';

function isVerdict(value: unknown): boolean {
  const { kind, args = '', reason, result } = Object(value);
  return isText(new Map(Object.entries({ approve: args, deny: reason, answer: result, fail: reason })).get(kind));
}

const STRING: Rule = [isText, 'a string'];
const INTEGER: Rule = [Number.isSafeInteger, 'an integer'];
const verdict: Rule = [isVerdict, 'a decision or a result'];
const context: Rule = [isPlainObject, 'an object'];
const thread = { threadId: STRING, context };

const REQUESTS: { [Name in keyof Api]: Record<keyof Parameters<Api[Name]>[0], Rule> } = {
  source: {},
  reload: {},
  overview: {},
  admit: { context },
  call: { name: STRING, args: STRING, context, isExact: FLAG },
  decide: { runId: STRING, verdict, context },
  stop: { runId: STRING, context },
  changes: { since: INTEGER, context },
  send: { ...thread, text: STRING, seen: LIST },
  answer: { ...thread, callId: STRING, verdict },
  resume: thread,
  cancel: thread,
  threads: { query: STRING, onlyWaiting: FLAG, limit: INTEGER, context },
  thread: { ...thread, version: STRING, limit: INTEGER },
};

/** Checks a request's shape, and hands it to the method of that name. */
export async function dispatch(api: Api, name: string, request: unknown): Promise<unknown> {
  if (!Object.hasOwn(REQUESTS, name)) throw new Refusal(404, 'There is no such request.');
  for (const [key, [isValid, expected]] of Object.entries<Rule>(REQUESTS[name as keyof Api])) {
    if (!isValid(Object(request)[key])) throw new Refusal(400, `"${key}" must be ${expected}.`);
  }
  return api[name as keyof Api](request as never);
}
