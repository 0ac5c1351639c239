import { KeyedSemaphore } from '../../async/keyed-semaphore';
import type { Told } from '../../messages/thread-details';
import type { ChatModel, ToolChoice } from '../../models/chat-model';
import { toChatModel } from '../../models/to-chat-model';
import type { ReadonlyState } from '../../runtime/tool-runtime';
import type { ActiveCall } from '../../tools/call/active-call';
import type { ToolLookup } from '../../tools/call/call-request';
import type { Environment } from '../../tools/environment';
import type { RunOptions } from '../../tools/run-options';
import type { AgentSettings } from '../agent-settings';
import type { LiveEvent } from '../events/narrator';
import type { Conversation } from '../log/conversation';
import type { Journal } from '../log/journal';
import type { CallPlace } from '../log/records';
import { ModelWindow } from '../window/model-window';

/** Takes what happens in a run between its records. */
export interface Listener {
  live(event: LiveEvent): void;
  /** Present if replies are to be streamed. While it gives a promise, the run reads no more from the model. */
  drained?(): Promise<void> | undefined;
  /** What it has been told of the reply that is awaited. */
  told?(): Told;
}

/** What differs between the places in which a run can take its steps. */
export interface RunParts {
  journal: Journal;
  environment: Environment;
  options?: Pick<RunOptions, 'model' | 'maxSteps' | 'maxTotalTokens' | 'toolChoice'>;
  listener?: Listener;
  /** The run that this one is a sub-agent of. */
  outer?: Run;
  /** Says that the process is ending, so that no method may start. */
  isClosing?(): boolean;
  /** Default: whether the journal is a thread's. */
  canWait?: boolean;
  /** What earlier steps of the same run built. */
  window?: ModelWindow;
  slots?: KeyedSemaphore;
}

/** All that the two steps, `advance` and `runCall`, work on. */
export interface Run extends Omit<RunParts, 'options'> {
  readonly agent: AgentSettings;
  readonly conversation: Conversation;
  readonly window: ModelWindow;
  readonly tools: ToolLookup;
  readonly model: ChatModel;
  readonly maxSteps: number;
  readonly maxTotalTokens?: number;
  readonly toolChoice?: ToolChoice;
  readonly canWait: boolean;
}

/** A call whose method is under way, with the run that it belongs to. */
export interface CallInRun {
  run: Run;
  place: CallPlace;
  active: ActiveCall;
}

/** Absent for a call outside an agent. */
export function callInRun(active: ActiveCall): CallInRun | undefined {
  const origin = active.request.origin as Omit<CallInRun, 'active'> | undefined;
  return origin && { ...origin, active };
}

/** Joins the caller's environment to a conversation. The run's id is that of the conversation's current turn. */
export function createRun(agent: AgentSettings, parts: RunParts): Run {
  const { journal, environment, listener, outer, options = {} } = parts;
  const { conversation, root } = journal;
  let { config } = environment;
  if (root.thread) config = Object.freeze({ ...config, runId: root.conversation.turn?.input.runId ?? config.runId });
  let known: { stored: object; state: ReadonlyState } | undefined;
  const state = (): ReadonlyState => {
    const [stored, messages] = [conversation.state.stored, conversation.transcript.frozen()];
    if (known?.stored !== stored || known.state.messages !== messages) {
      known = { stored, state: Object.freeze({ ...conversation.state.read(agent.fields), messages }) };
    }
    return known.state;
  };
  return {
    agent,
    journal,
    conversation,
    listener,
    outer,
    environment: { ...environment, config, state },
    window: parts.window ?? new ModelWindow(conversation, agent),
    slots: parts.slots ?? (agent.maxConcurrency ? new KeyedSemaphore(agent.maxConcurrency) : undefined),
    tools: agent.catalogue.lookup(conversation),
    model: options.model ? toChatModel(options.model) : agent.model,
    maxSteps: options.maxSteps ?? agent.maxSteps,
    maxTotalTokens: options.maxTotalTokens ?? agent.maxTotalTokens,
    toolChoice: options.toolChoice,
    isClosing: outer ? outer.isClosing : parts.isClosing,
    canWait: outer ? outer.canWait : (parts.canWait ?? root.thread !== undefined),
  };
}

/** What the calls inside a call take from it: its signal, its locks, and a way out for their progress. */
export function environmentWithin(active: ActiveCall, environment: Environment): Environment {
  const { id } = active.request.call;
  const outer = active.request.environment;
  return {
    ...environment,
    signal: active.signal,
    onMethod: outer.onMethod,
    locks: outer.locks ?? environment.locks,
    inheritedLocks: active.lock?.inherited() ?? outer.inheritedLocks,
    progress: (event) => outer.progress({ ...event, toolCallId: `${id}/${event.toolCallId}`, within: id }),
  };
}
