import { randomUUID } from 'node:crypto';
import type { Message, ToolCall } from '../messages/message';
import { frozenCopy } from '../json/frozen-copy';
import { withValues } from '../runtime/state';
import type { ReadonlyState } from '../runtime/tool-runtime';
import type { CallOutcome, ToolLookup } from './call-site';
import { createEnvironment } from './environment';
import type { CallOptions, Environment, RegistrySettings } from './environment';
import { FEEDBACK, unknownResult, withEditNote } from './feedback';
import { executeCall } from './pipeline';
import { unknownCallsIn } from './parallel-calls';

/** Runs calls outside an agent, where the caller holds the conversation and passes it as `state.messages`. */
export interface Standalone {
  environment: Environment;
  execute(call: ToolCall): Promise<CallOutcome>;
}

export async function standalone(
  tools: ToolLookup,
  settings: RegistrySettings,
  options: CallOptions,
): Promise<Standalone> {
  const given = (options.state ?? {}) as Record<string, unknown>;
  const messages = Array.isArray(given.messages) ? (given.messages as Message[]) : [];
  let state: ReadonlyState | undefined;
  const environment: Environment = {
    ...(await createEnvironment(settings, options)),
    state: () => (state ??= Object.freeze({ ...withValues({}, given), messages: frozenCopy(messages) })),
  };
  const unknownCalls = unknownCallsIn(messages);
  return {
    environment,
    async execute(call): Promise<CallOutcome> {
      environment.emit({ type: 'tool_call', call });
      const site = { call, tools, environment, idempotencyKey: randomUUID(), unknownCalls };
      const outcome = await executeCall(site).catch((error: unknown) => {
        environment.emit({ type: 'tool_result', message: unknownResult(call, FEEDBACK.interrupted) });
        throw error;
      });
      const message = withEditNote(outcome.message, outcome.edit);
      if (message.outcome) unknownCalls.push(call, ...(outcome.edit ? [{ ...call, args: outcome.edit }] : []));
      environment.emit({ type: 'tool_result', message });
      return { ...outcome, message };
    },
  };
}
