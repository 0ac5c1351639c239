import { runAll } from '../async/run-all';
import { StateConflictError, UsageError } from '../errors';
import { definedOnly } from '../json/plain-json';
import { newCallId } from '../messages/call-ids';
import type { Message, ToolCall, ToolMessage } from '../messages/message';
import { asOneOfTooMany, MAX_CALLS, toToolCall } from '../messages/tool-call';
import { checkOptions, COUNT, OBJECT } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { applyUpdates, describeRejections, initialState, rejectionNote, withValues } from '../runtime/state';
import type { StateFields } from '../runtime/state';
import { interrupted, withNotes } from './call/feedback';
import type { Answered } from './call/outcome';
import type { RegistryOptions, RegistrySettings } from './environment';
import { RejectedRounds } from './rejected-rounds';
import type { CallOptions } from './run-options';
import type { ToolkitEntry } from './scan/scanner';
import { REGISTRY_RULES, scanToolkits, ToolRegistry } from './tool-registry';

const standalone = (): typeof import('./standalone') => require('./standalone');

type Fields = Record<string, unknown>;

export interface ToolNodeOptions<Context = Fields, State = Fields> extends RegistryOptions<Context> {
  /** Defaults and reducers. Leave a reducer out here if your graph's channel already applies one. */
  state?: StateFields<State>;
  /** The most calls that run at once. Default: all of them. */
  maxConcurrency?: number;
}

const RULES: OptionRules<ToolNodeOptions> = {
  ...REGISTRY_RULES,
  state: OBJECT,
  maxConcurrency: COUNT,
};

/** Answers the calls of the last assistant message, for a loop or a graph of your own. */
export class ToolNode<Context extends object = object, State = Fields> {
  private readonly tools: ToolRegistry;
  private readonly settings: RegistrySettings;
  private readonly fields: StateFields;
  private readonly maxConcurrency: number | undefined;
  private readonly rejected = new RejectedRounds();

  constructor(tools: ToolRegistry | readonly ToolkitEntry[], options: ToolNodeOptions<Context, State> = {}) {
    checkOptions('ToolNode', options as ToolNodeOptions, RULES);
    const { state = {}, maxConcurrency, ...shared } = options;
    this.tools = tools instanceof ToolRegistry ? tools : scanToolkits(tools, { container: shared.container });
    this.settings = { ...this.tools.settings, ...definedOnly(shared) };
    this.fields = state;
    this.maxConcurrency = maxConcurrency;
  }

  /** Gives one result for each open call, in call order, and the new value of each key that a tool wrote. */
  async invoke<Input extends { messages: readonly Message[] }>(
    input: Input,
    options: CallOptions<Context, State> = {},
  ): Promise<{ messages: ToolMessage[] } & Partial<State>> {
    const state = { ...initialState(this.fields), ...options.state, ...input };
    const open = openCalls(input).map((call) => toToolCall({ ...call, id: call.id || newCallId() }));
    const calls = open.length > MAX_CALLS ? open.map(asOneOfTooMany) : open;
    const route = await standalone().Standalone.open(this.tools.lookup, this.settings, { ...options, state });
    const round = { messages: input.messages, context: options.context, scope: route.environment.scope };
    const finished = this.rejected.take(round);

    const run = async (call: ToolCall, index: number): Promise<void> => {
      if (finished[index]) return;
      const mayRepeat = this.tools.lookup.find(call.name)?.options.idempotent;
      const outcome = await route.answer(call).catch((error: unknown) => {
        if (route.started.has(call) && !mayRepeat) finished[index] = { message: interrupted(call) };
        throw error;
      });
      const { status, outcome: isUnknown } = outcome.message;
      if (outcome.kind === 'answered' || status === 'success' || (isUnknown && !mayRepeat)) finished[index] = outcome;
      if (outcome.kind === 'failed') throw outcome.error;
    };
    try {
      await runAll(calls, run, this.maxConcurrency);
      return this.updateOf(finished, state) as { messages: ToolMessage[] } & Partial<State>;
    } catch (error) {
      this.rejected.keep(round, finished);
      throw error;
    }
  }

  private updateOf(results: Pick<Answered, 'message' | 'update'>[], state: { messages: readonly Message[] }): object {
    const messages = results.map(({ message }) => message);
    const updates = results.map(({ update }) => update);
    if (!updates.some(Boolean)) return { messages };
    const { state: values, written, rejected, cause } = applyUpdates(this.fields, withValues({}, state), updates);
    for (const write of rejected) messages[write.index] = withNotes(messages[write.index], [rejectionNote(write)]);
    if (rejected.length > 0) {
      throw new StateConflictError(describeRejections(rejected, cause), [...state.messages, ...messages], { cause });
    }
    return { ...Object.fromEntries(written.map((key) => [key, values[key]])), messages };
  }
}

/** Where a graph goes after the model: to `'tools'` if the last message has calls, else to the end. */
export function toolsCondition(state: { messages: readonly Message[] }): 'tools' | '__end__' {
  const last = historyOf(state).at(-1);
  return last?.role === 'assistant' && last.toolCalls?.length ? 'tools' : '__end__';
}

/** A call that already has its result, or that a later user message left behind, never runs again. */
function openCalls(state: { messages: readonly Message[] }): ToolCall[] {
  const messages = historyOf(state);
  const place = messages.findLastIndex((message) => message.role !== 'tool');
  const reply = messages[place];
  if (reply?.role !== 'assistant') return [];
  const answered = new Set((messages.slice(place + 1) as ToolMessage[]).map((message) => message.toolCallId));
  return reply.toolCalls?.filter((call) => !answered.has(call.id)) ?? [];
}

function historyOf(state: { messages: readonly Message[] }): readonly Message[] {
  if (!Array.isArray(state?.messages)) throw new UsageError('Pass the state as { messages }, with a list of messages.');
  if (state.messages.length > 0 && !state.messages.at(-1)?.role) {
    throw new UsageError(
      "The last message has no role. Keep toolwright's messages in a plain list: LangGraph's MessagesAnnotation drops their calls.",
    );
  }
  return state.messages;
}
