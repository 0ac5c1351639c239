import { StateConflictError, UsageError } from '../errors';
import { newCallId } from '../messages/call-ids';
import { withNote } from '../messages/content';
import type { Message, ToolCall, ToolMessage } from '../messages/message';
import { toToolCall } from '../messages/tool-call';
import { applyUpdates, describeRejections, initialState, rejectionNote, withValues } from '../runtime/state';
import type { StateFields } from '../runtime/state';
import type { CallOutcome } from './call-site';
import { isCount, isObject, optionMistakes } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import type { CallOptions, RegistryOptions, RegistrySettings } from './environment';
import { asOneOfTooMany, MAX_CALLS, runAll } from './parallel-calls';
import type { ToolkitEntry } from './scan/scanner';
import { standalone } from './standalone';
import { REGISTRY_RULES, scanToolkits, ToolRegistry } from './tool-registry';

type Fields = Record<string, unknown>;

export interface ToolNodeOptions<Context = Fields, State = Fields> extends RegistryOptions<Context> {
  /** Defaults and reducers. Leave a reducer out here if your graph's channel already applies one. */
  state?: StateFields<State>;
  /** The most calls that run at once. Default: all of them. */
  maxConcurrency?: number;
}

const RULES: OptionRules<ToolNodeOptions> = {
  ...REGISTRY_RULES,
  state: [isObject, 'an object of fields'],
  maxConcurrency: [isCount, 'a whole number above 0'],
};

/** Answers the calls of the last assistant message, for a loop or a graph of your own. */
export class ToolNode<Context extends object = object, State = Fields> {
  private readonly tools: ToolRegistry;
  private readonly settings: RegistrySettings;
  private readonly fields: StateFields;
  private readonly maxConcurrency: number | undefined;

  constructor(tools: ToolRegistry | readonly ToolkitEntry[], options: ToolNodeOptions<Context, State> = {}) {
    const [mistake] = optionMistakes(options as ToolNodeOptions, RULES);
    if (mistake) throw new UsageError(`ToolNode: ${mistake}`);
    const { state = {}, maxConcurrency, ...shared } = options;
    this.tools = tools instanceof ToolRegistry ? tools : scanToolkits(tools, { container: shared.container });
    const given = Object.entries(shared).filter(([, value]) => value !== undefined);
    this.settings = { ...this.tools.settings, ...Object.fromEntries(given) };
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
    const route = await standalone(this.tools.lookup, this.settings, { ...options, state });

    const outcomes: CallOutcome[] = [];
    const run = async (call: ToolCall, index: number): Promise<void> => {
      const { failure } = (outcomes[index] = await route.execute(call));
      if (failure) throw failure.error;
    };
    await runAll(calls, run, this.maxConcurrency);

    const messages = outcomes.map((outcome) => outcome.message);
    if (!outcomes.some((outcome) => outcome.update))
      return { messages } as { messages: ToolMessage[] } & Partial<State>;
    const updates = outcomes.map((outcome) => outcome.update);
    const applied = applyUpdates(this.fields, withValues({}, state), updates);
    for (const write of applied.rejected) {
      messages[write.index] = {
        ...messages[write.index],
        content: withNote(messages[write.index].content, rejectionNote(write)),
      };
    }
    if (applied.rejected.length > 0) {
      const { rejected, cause } = applied;
      throw new StateConflictError(describeRejections(rejected, cause), [...input.messages, ...messages], { cause });
    }
    return {
      ...(Object.fromEntries(applied.written.map((key) => [key, applied.state[key]])) as Partial<State>),
      messages,
    };
  }
}

/** Where a graph goes after the model: to `'tools'` if the last message has calls, else to the end. */
export function toolsCondition(state: { messages: readonly Message[] }): 'tools' | '__end__' {
  const last = messagesOf(state).at(-1);
  return last?.role === 'assistant' && last.toolCalls?.length ? 'tools' : '__end__';
}

/** A call that already has its result, or that a later user message left behind, never runs again. */
function openCalls(state: { messages: readonly Message[] }): ToolCall[] {
  const messages = messagesOf(state);
  const place = messages.findLastIndex((message) => message.role !== 'tool');
  const reply = messages[place];
  if (reply?.role !== 'assistant') return [];
  const answered = new Set((messages.slice(place + 1) as ToolMessage[]).map((message) => message.toolCallId));
  return reply.toolCalls?.filter((call) => !answered.has(call.id)) ?? [];
}

function messagesOf(state: { messages: readonly Message[] }): readonly Message[] {
  if (!Array.isArray(state?.messages)) throw new UsageError('Pass the state as { messages }, with a list of messages.');
  return state.messages;
}
