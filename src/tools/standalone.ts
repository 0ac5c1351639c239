import { randomUUID } from 'node:crypto';
import { frozenCopy } from '../json/frozen-copy';
import { notify } from '../messages/events';
import { editOf } from '../messages/approval';
import type { Message, ToolCall } from '../messages/message';
import { withValues } from '../runtime/state';
import type { ReadonlyState } from '../runtime/tool-runtime';
import { ActiveCall } from './call/active-call';
import type { Approval, ToolLookup } from './call/call-request';
import { execute } from './call/execute';
import { FEEDBACK, interrupted, mustNotRepeat, withNotes } from './call/feedback';
import { finalise } from './call/finalise';
import type { Answered, Failed, Outcome } from './call/outcome';
import { prepare, withArguments } from './call/prepare';
import { unknownCallsIn } from './call/unknown-calls';
import { wrapCall } from './call/wrap-call';
import { createEnvironment } from './environment';
import type { Environment, RegistrySettings } from './environment';
import type { CallOptions } from './run-options';

/** Runs calls outside an agent, where the caller holds the conversation and passes it as `state.messages`. */
export class Standalone {
  /** The calls whose methods have started. */
  readonly started = new Set<ToolCall>();
  readonly environment: Environment;
  private readonly unknownCalls: ToolCall[];

  static async open(tools: ToolLookup, settings: RegistrySettings, options: CallOptions): Promise<Standalone> {
    return new Standalone(tools, await createEnvironment(settings, options), options.state ?? {});
  }

  private constructor(
    private readonly tools: ToolLookup,
    environment: Environment,
    given: Record<string, unknown> | object,
  ) {
    const messages = 'messages' in given && Array.isArray(given.messages) ? (given.messages as Message[]) : [];
    let state: ReadonlyState | undefined;
    this.environment = {
      ...environment,
      state: () => (state ??= Object.freeze({ ...withValues({}, given), messages: frozenCopy(messages) })),
    };
    this.unknownCalls = unknownCallsIn(messages);
  }

  /** Gives the call's result. It rejects only when the run is aborted. */
  async answer(call: ToolCall): Promise<Answered | Failed> {
    const outcome = await this.attempt(call, { canWait: false });
    if (outcome.kind === 'stopped') throw outcome.error;
    return outcome as Answered | Failed;
  }

  /** With `canWait`, a call that needs approval waits, and is attempted again with its `approval`. */
  async attempt(call: ToolCall, { canWait, approval }: { canWait: boolean; approval?: Approval }): Promise<Outcome> {
    const { tools, environment, unknownCalls } = this;
    const { callbacks } = environment.config;
    let edit = editOf(approval?.decision);
    const stages = async (active: ActiveCall): Promise<Outcome> => {
      const prepared = await prepare(active);
      edit ??= editOf(active.decided?.decision);
      if (prepared.kind !== 'ready') return prepared;
      this.started.add(call);
      return finalise(await execute(prepared));
    };

    if (!approval) notify(callbacks, { type: 'tool_call', call });
    const key = randomUUID();
    const request = { tools, environment, idempotencyKey: (): string => key, unknownCalls, canWait, approval };
    const active = new ActiveCall({ call: edit ? withArguments(call, edit) : call, ...request });
    const outcome = await wrapCall(active, stages).finally(() => active.end());
    if (outcome.kind === 'stopped') notify(callbacks, { type: 'tool_result', message: interrupted(call) });
    if (outcome.kind === 'stopped' || outcome.kind === 'waiting') return outcome;

    if (mustNotRepeat(outcome.message)) unknownCalls.push(call, ...(edit ? [{ ...call, args: edit }] : []));
    const message = withNotes(outcome.message, [outcome.note, edit && FEEDBACK.edited(edit)]);
    notify(callbacks, { type: 'tool_result', message });
    return { ...outcome, message };
  }
}
