import type { Awaitable } from '../async/promises';
import type { SchemaSource } from '../decorators/value-options';
import type { Message } from '../messages/message';
import type { ChatModel, ServerTool } from '../models/chat-model';
import type { Decision } from '../messages/approval';
import type { StateFields } from '../runtime/state';
import type { Embed } from '../runtime/store';
import type { Threads } from '../runtime/threads';
import type { ReadonlyState } from '../runtime/tool-runtime';
import type { CallOptions, RegistryOptions } from '../tools/environment';
import type { ToolkitEntry } from '../tools/scan/scanner';

type Fields = Record<string, unknown>;

export interface AgentOptions<Context = Fields, State = Fields, Output = unknown> extends RegistryOptions<Context> {
  /** A `ChatModel`, or a spec for `initChatModel` such as `'deepseek:deepseek-v4-flash'`. */
  model: ChatModel | string;
  toolkits?: readonly ToolkitEntry[];
  /** A function is called before each model call. Text that changes from step to step defeats prompt caches. */
  systemPrompt?: string | ((context: Readonly<Context>, state: ReadonlyState<State>) => Awaitable<string>);
  /** Whether one direct result ends the run, or only a round of nothing else. Default: `'any'`. */
  returnDirectWhen?: 'any' | 'all';
  /** The most model calls for one user message. Default: 25. */
  maxSteps?: number;
  /** The most calls of one round that run at once. Default: all of them. */
  maxConcurrency?: number;
  /** Past this, the model gets the start of a result and a handle for the rest. Default: 100,000. */
  maxResultChars?: number;
  /** Defaults and reducers: `{ visits: { default: () => 0, reducer: (old, update) => old + update } }`. */
  state?: StateFields<State>;
  /** Where conversations with a `threadId` are kept. */
  threads?: Threads;
  /** Tools that the provider runs itself, such as `{ type: 'web_search' }`. */
  serverTools?: readonly ServerTool[];
  /** The answer must be JSON that fits this schema, of any kind that `@Args` takes. */
  outputSchema?: SchemaSource<Output>;
  /** Sends only the tools that a conversation needs, and lets the model search for more. Default: off. */
  toolSearch?: boolean | ToolSearchOptions;
  /** The most tokens in one request. Old history is cleared or dropped to stay below it. Default: no limit. */
  contextBudget?: number | ContextBudget;
}

export interface ToolSearchOptions {
  /** The names of tools that are always sent. */
  pinned?: readonly string[];
  /** How many matches each user message and each search loads. Default: 10. */
  limit?: number;
  /** Searches by meaning. Default: by full text. */
  embed?: Embed;
}

export interface ContextBudget {
  maxTokens: number;
  /** Has the agent's model, or the one given, summarise the turns that are dropped. Default: `false`. */
  summarize?: boolean | ChatModel;
  /** Your model's tokenizer. Default: an estimate that errs on the high side. */
  countTokens?: (text: string) => number;
}

/** A user's text, or messages: any history without a thread, and only user messages with one. */
export type AgentInput = string | { messages: readonly Message[] };

export interface InvokeOptions<Context = object, State = Fields> extends CallOptions<Context, State> {
  /** Continues this conversation and its state. Needs the agent's `threads`. */
  threadId?: string;
  /** Makes sending safe to repeat: a message whose id the thread has seen is not appended again. */
  messageId?: string;
}

export interface ResumeOptions<Context = object, State = Fields> extends CallOptions<Context, State> {
  /** By the id of the pending call. Calls without one stay pending. */
  decisions?: Record<string, Decision>;
}
