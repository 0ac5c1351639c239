import { randomUUID } from 'node:crypto';
import { admitContext, openingOf, threadOf } from '../agent/steps';
import type { AgentSettings, Opening, PlacedEvent } from '../agent/steps';
import { UsageError } from '../errors';
import type { RunOptions, RunRequest } from '../index';
import { jsonProblem } from '../json/plain-json';
import type { NewRun } from '../storage/runs/queue-table';
import type { StoredError } from './stored-error';

/** What the tables keep of a run, as JSON. */
export interface Stored {
  options: Pick<
    RunOptions,
    'context' | 'tags' | 'metadata' | 'model' | 'maxSteps' | 'maxTotalTokens' | 'toolChoice' | 'detailed'
  > & {
    isStreamed: boolean;
  };
  opening: Opening;
  failure: StoredError;
  event: PlacedEvent;
}

const CANNOT_LEAVE = {
  store: "A store cannot be sent to a worker. Give it to the worker's agent.",
  approve: 'An approve function cannot be sent to a worker. Use a threadId, and resume with decisions.',
  request: 'A request cannot be sent to a worker, and is never stored. Put what the tools need of it into the context.',
};

/** Checks in the client all that can be checked without the thread, and copies it. */
export async function newRun(agent: AgentSettings, request: RunRequest, isStreamed: boolean): Promise<NewRun<Stored>> {
  const { input, options } = request;
  const { context, tags, metadata, model, toolChoice, detailed, threadId, signal } = options;
  for (const [name, advice] of Object.entries(CANNOT_LEAVE)) {
    if (options[name as keyof typeof CANNOT_LEAVE] != null) throw new UsageError(advice);
  }
  const opening = jsonCopy(openingOf(request));
  if (model !== undefined && typeof model !== 'string') {
    throw new UsageError("A model cannot be sent to a worker. Name it, as in 'provider:model'.");
  }
  // JSON has no Infinity.
  const [maxSteps, maxTotalTokens] = [options.maxSteps, options.maxTotalTokens].map(
    (limit) => limit && Math.min(limit, Number.MAX_SAFE_INTEGER),
  );
  const given = jsonCopy({ context, tags, metadata, model, maxSteps, maxTotalTokens, toolChoice, detailed });
  const { scope } = await admitContext(agent.registry.settings, { context: given.context, signal });
  if (threadId !== undefined || input === undefined) threadOf(agent, threadId, scope);
  const { messageId } = opening;
  return { id: randomUUID(), address: { scope, threadId }, options: { ...given, isStreamed }, opening, messageId };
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
