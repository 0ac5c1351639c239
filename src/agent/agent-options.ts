import type { Awaitable } from '../async/promises';
import type { SchemaSource } from '../decorators/value-options';
import type { ServerTool } from '../models/chat-model';
import type { ModelOption } from '../models/to-chat-model';
import type { StateFields } from '../runtime/state';
import type { Embed } from '../runtime/store';
import type { Threads } from '../runtime/threads';
import type { ReadonlyState } from '../runtime/tool-runtime';
import type { ScriptLimits } from '../sandbox/script-sandbox';
import type { RegistryOptions } from '../tools/environment';
import type { ToolkitEntry } from '../tools/scan/scanner';

type Fields = Record<string, unknown>;

export interface AgentOptions<Context = Fields, State = Fields, Output = unknown> extends RegistryOptions<Context> {
  /** A spec such as `'deepseek:deepseek-v4-flash'`, a model, or a list in which each stands in for those before it. */
  model: ModelOption;
  toolkits?: readonly ToolkitEntry[];
  /** A function is called before each model call. Text that changes from step to step defeats prompt caches. */
  systemPrompt?: string | ((context: Readonly<Context>, state: ReadonlyState<State>) => Awaitable<string>);
  /** Whether one direct result ends the run, or only a round of nothing else. Default: `'any'`. */
  returnDirectWhen?: 'any' | 'all';
  /** The most model calls for one user message. Default: 25. */
  maxSteps?: number;
  /** Past this many tokens in one turn, those of sub-agents and summaries too, no model call starts. Default: no limit. */
  maxTotalTokens?: number;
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
  /** Lets the model write scripts that call tools, with `run_code`. Needs QuickJS's packages. Default: off. */
  codeMode?: boolean | CodeModeOptions;
  /** The most tokens in one request. Old history is cleared or dropped to stay below it. Default: what the model takes. */
  contextBudget?: number | ContextBudget;
}

export interface ToolSearchOptions {
  /** The names of tools that are always sent. */
  pinned?: readonly string[];
  /** How many matches each user message and each search loads. Default: 10. */
  limit?: number;
  /** Searches by meaning as well as by words. Default: by words alone. */
  embed?: Embed;
}

export interface CodeModeOptions extends ScriptLimits {
  /** The names of the tools that a script may call. Default: all. */
  tools?: readonly string[];
}

export interface ContextBudget {
  maxTokens: number;
  /** Has the agent's model, or the one given, summarise the turns that are dropped. Default: `false`. */
  summarize?: boolean | ModelOption;
  /** Your model's tokenizer. Default: an estimate that errs on the high side. */
  countTokens?: (text: string) => number;
}
