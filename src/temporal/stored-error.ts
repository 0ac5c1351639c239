import * as errors from '../errors';
import { excerpt } from '../json/excerpt';
import { jsonProblem } from '../json/plain-json';
import type { Message } from '../index';

const MAX_TEXT_LENGTH = 100_000;

const WITH_MESSAGES = [
  errors.OutputError,
  errors.RepeatedFailureError,
  errors.StateConflictError,
  errors.StepLimitError,
  errors.TokenLimitError,
];

/** An error on its way from a worker to the client. It goes through the table of runs alone. */
export interface StoredError {
  /** The nearest of our classes that it is an instance of. */
  kind?: keyof typeof errors;
  name: string;
  message: string;
  stack?: string;
  fields: Record<string, unknown>;
}

export const CANCELLED: StoredError = { name: 'AbortError', message: 'The run was cancelled.', fields: {} };

export function storedError(error: unknown): StoredError {
  const { name, message, stack, code } = Object(error) as Record<string, unknown>;
  const kind = kindOf(error);
  // Another library's error may hold a whole request, with its keys.
  const fields = Object.entries(kind ? (error as object) : { code });
  return {
    kind,
    name: typeof name === 'string' ? name : 'Error',
    message: excerpt(
      typeof message === 'string' ? message : typeof error === 'object' ? '' : String(error),
      MAX_TEXT_LENGTH,
    ),
    stack: typeof stack === 'string' ? excerpt(stack, MAX_TEXT_LENGTH) : undefined,
    fields: Object.fromEntries(fields.filter(([key, value]) => !jsonProblem(value, key))),
  };
}

/** @param messages The conversation, for the classes that carry it. */
export function revivedError({ kind, name, message, stack, fields }: StoredError, messages: Message[]): Error {
  if (!kind && name === 'AbortError') return new DOMException(message, name);
  const error: Error = Reflect.construct(Error, [message], (kind && errors[kind]) ?? Error);
  if (WITH_MESSAGES.some((type) => error instanceof type))
    Object.defineProperty(error, 'messages', { value: messages });
  return Object.assign(error, fields, { name }, stack && { stack });
}

function kindOf(error: unknown): StoredError['kind'] {
  if (!(error instanceof errors.ToolwrightError)) return undefined;
  for (let prototype = Object.getPrototypeOf(error); ; prototype = Object.getPrototypeOf(prototype)) {
    const found = Object.entries(errors).find(([, type]) => type.prototype === prototype);
    if (found) return found[0] as StoredError['kind'];
  }
}
