import { randomUUID } from 'node:crypto';
import { openingOf, threadOf } from '../agent/steps';
import type { AgentSettings, Opening } from '../agent/steps';
import { UsageError } from '../errors';
import { jsonProblem } from '../json/plain-json';
import type { RunRequest } from '../tools/middleware';
import type { ThreadRef } from '../runtime/threads';
import { admitContext } from '../tools/environment';
import type { CallOptions } from '../tools/run-options';
import { HIDDEN_SCOPE } from './run-database';

/** Whose run it is, and on which thread. */
export interface RunAddress {
  scope: readonly string[];
  threadId?: string;
}

/** What every step needs. It is erased when the run ends. */
export interface RunOptions extends Pick<CallOptions, 'context' | 'tags' | 'metadata'> {
  isStreamed: boolean;
}

export interface NewRun {
  id: string;
  address: RunAddress;
  options: RunOptions;
  /** What only the first step needs. It is erased once the thread has it. */
  opening: Opening;
}

/** Checks in the client all that can be checked without the thread, and copies it. */
export async function newRun(agent: AgentSettings, request: RunRequest, isStreamed: boolean): Promise<NewRun> {
  const { input, options } = request;
  const { context, tags, metadata, threadId } = options;
  if (options.store) throw new UsageError("A store cannot be sent to a worker. Give it to the worker's agent.");
  if (options.approve) {
    throw new UsageError('An approve function cannot be sent to a worker. Use a threadId, and resume with decisions.');
  }
  const given = jsonCopy({ context, tags, metadata });
  const opening = jsonCopy(openingOf(request));
  const { scope } = await admitContext(agent.registry.settings, { ...options, context: given.context });
  const isThread = threadId !== undefined || input === undefined;
  if (isThread) threadOf(agent, threadId, scope);
  return {
    id: randomUUID(),
    address: { scope, threadId },
    options: { context: given.context, tags: given.tags, metadata: given.metadata, isStreamed },
    opening,
  };
}

/** A run without a `threadId` gets a thread of its own, which is removed with it. */
export function refOf({ id, address: { scope, threadId } }: Pick<NewRun, 'id' | 'address'>): ThreadRef {
  return threadId === undefined ? { scope: HIDDEN_SCOPE, id } : { scope, id: threadId };
}

function jsonCopy<Values extends object>(values: Values): Values {
  for (const [name, value] of Object.entries(values)) {
    const problem = value != null && jsonProblem(value, name);
    if (!problem) continue;
    throw new UsageError(
      `On Temporal, the ${name} must be JSON, but ${problem}. Send plain data, and inject services into the toolkit.`,
    );
  }
  return JSON.parse(JSON.stringify(values));
}
