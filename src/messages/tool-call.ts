import type { ToolCall } from './message';
import { limitProblem, readJson } from '../json/read-json';
import type { JsonReading } from '../json/read-json';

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

/** Marks a call from a reply that a length limit cut short. It never runs, however whole its arguments look. */
export function asTruncated(call: ToolCall): ToolCall {
  const problem = 'The reply was cut off by the length limit. Call again, with fewer calls or shorter arguments.';
  return { ...call, args: {}, problem };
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
