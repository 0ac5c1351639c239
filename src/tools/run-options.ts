import type { Approve, Decision } from '../messages/approval';
import type { Callback } from '../messages/events';
import type { Message } from '../messages/message';
import type { ToolChoice } from '../models/chat-model';
import type { ModelOption } from '../models/to-chat-model';
import type { Store } from '../runtime/store';

type Fields = Record<string, unknown>;

/** What every route takes: an agent, a `ToolNode` and a single tool. */
export interface CallOptions<Context = object, State = Fields> {
  /** Who is asking, and anything else that tools need. It is never sent to the model. */
  context?: Context;
  /** Values for the state. They replace what it holds, without going through reducers. */
  state?: Partial<State> | (Partial<State> & Fields) | (Fields extends State ? object : never);
  /** Takes the place of the configured store. `scope` applies to it too. */
  store?: Store;
  signal?: AbortSignal;
  tags?: readonly string[];
  metadata?: Fields;
  /** Functions that receive the run's events. */
  callbacks?: readonly Callback[];
  /** Decides at once on calls that need approval, so that the run does not pause. */
  approve?: Approve;
  /** The HTTP request of the user for whom the run acts. It is never stored or shown to a model. */
  request?: unknown;
}

/** What every run of an agent takes. */
export interface RunOptions<Context = object, State = Fields> extends CallOptions<Context, State> {
  /** These three take the place of the agent's own. */
  model?: ModelOption;
  maxSteps?: number;
  maxTotalTokens?: number;
  /** A choice that forces a call holds only until the turn's first call. Default: the model's own. */
  toolChoice?: ToolChoice;
  /** Also raises `step_start`, `arguments`, `step_end` and `waiting` events. Default: `false`. */
  detailed?: boolean;
  /** A turn that was cancelled is not taken up again: the run rejects with an `AbortError`. Default: `false`. */
  unlessCancelled?: boolean;
}

export interface RegenerateOptions<Context = object, State = Fields> extends RunOptions<Context, State> {
  /** The id of the answer. It makes asking safe to repeat: once that answer is gone, nothing more is written. */
  replaces?: string;
}

/** A user's text, or messages: any history without a thread, and only user messages with one. */
export type AgentInput = string | { messages: readonly Message[] };

export interface InvokeOptions<Context = object, State = Fields> extends RunOptions<Context, State> {
  /** Continues this conversation and its state. Needs the agent's `threads`. */
  threadId?: string;
  /** Makes sending safe to repeat: a message whose id the thread has seen is not appended again. */
  messageId?: string;
  /** Edits: the thread is rewound to before the user message with this id, in one write with the new message. */
  replaces?: string;
}

export interface ResumeOptions<Context = object, State = Fields> extends RunOptions<Context, State> {
  /** By the id of the pending call. Calls without one stay pending. */
  decisions?: Record<string, Decision>;
  /** The results of external calls, by their ids. A `ToolException` gives an error result. */
  results?: Fields;
}
