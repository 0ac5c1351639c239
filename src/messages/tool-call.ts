import type { ToolCall } from './message';
import { isPlainObject } from '../json/plain-json';
import { limitProblem, readJson } from '../json/read-json';
import type { JsonReading } from '../json/read-json';

/** The most calls that one reply may hold. Past it, none of them runs. */
export const MAX_CALLS = 1000;

/** A call as a model or a caller wrote it. `args` may be an object, JSON text, empty or absent. */
export type RawToolCall = Partial<Omit<ToolCall, 'args'>> & { name: string; args?: unknown };

/** Reads a call's arguments. Unreadable ones become `{}` and a `problem`, so that the history stays valid JSON. */
export function toToolCall(raw: RawToolCall): ToolCall {
  const call: ToolCall = { ...raw, id: raw.id ?? '', name: String(raw.name ?? ''), args: {} };
  if (call.problem !== undefined) return call;
  const reading = readArguments(raw.args);
  if ('problem' in reading) {
    call.problem = `The arguments ${reading.problem}`;
    return call;
  }
  call.args = reading.value as Record<string, unknown>;
  if (reading.respelled) call.respelled = reading.respelled;
  return call;
}

/** Whether `toToolCall` would leave the call as it is. */
export function isReadCall({ name, args, problem }: RawToolCall): boolean {
  if (typeof name !== 'string' || !isPlainObject(args)) return false;
  return problem === undefined ? !limitProblem(args) : Object.keys(args).length === 0;
}

/** Keeps a call from running. The model is told why. */
export function withProblem(call: ToolCall, problem: string): ToolCall {
  return call.problem === problem ? call : { ...call, args: {}, problem };
}

export function asOneOfTooMany(call: ToolCall): ToolCall {
  return withProblem(call, `A reply may hold at most ${MAX_CALLS} calls, so none of its calls was run.`);
}

/** Marks a call from a reply that a length limit cut short. It never runs, however whole its arguments look. */
export function asTruncated(call: ToolCall): ToolCall {
  const problem = 'The reply was cut off by the length limit. Call again, with fewer calls or shorter arguments.';
  return withProblem(call, problem);
}

function readArguments(args: unknown): JsonReading {
  if (typeof args !== 'string') {
    const problem = limitProblem(args);
    return problem ? { problem } : asObject({ value: args });
  }
  if (args.trim() === '') return { value: {} };
  const reading = readJson(args);
  if (!('value' in reading) || typeof reading.value !== 'string') return asObject(reading);
  // Some models encode the object twice.
  return reading.value.trim() === '' ? { value: {} } : asObject(readJson(reading.value));
}

function asObject(reading: JsonReading): JsonReading {
  if ('problem' in reading) return reading;
  if (reading.value === null || reading.value === undefined) return { value: {} };
  if (typeof reading.value === 'object' && !Array.isArray(reading.value)) return reading;
  return { problem: 'must be one JSON object, with a key for each argument.' };
}
