import type { JsonSchema, ToolDefinition } from '../messages/tool-definition';
import type { AssistantMessage, Message } from '../messages/message';
import type { Usage } from '../messages/usage';

/** A tool that the provider runs itself, in the provider's own words: `{ type: 'web_search' }`. */
export interface ServerTool {
  /** Needed. It is optional here only because the AI SDK's tools are typed so. */
  type?: string;
  [option: string]: unknown;
}

/** A piece of a reply as it arrives. `reset` says that the reply starts again. */
export type ModelDelta =
  | { type: 'text' | 'reasoning'; text: string }
  /** More of the JSON of a call's arguments. `id` is the one that the call will have in the reply. */
  | { type: 'arguments'; id: string; name: string; text: string }
  | { type: 'reset' };

/** Whether the model may, must or must not call a tool, or which one it must call. */
export type ToolChoice = 'auto' | 'required' | 'none' | { name: string };

/** What an agent asks of its model on every step. */
export interface ModelSetup {
  tools?: readonly ToolDefinition[];
  serverTools?: readonly ServerTool[];
  /** The answer must be JSON of this shape. */
  outputSchema?: JsonSchema;
}

/** The agent's messages, definitions and lists of definitions are deeply frozen, so their wire form can be kept. */
export interface ModelRequest extends ModelSetup {
  messages: readonly Message[];
  signal?: AbortSignal;
  toolChoice?: ToolChoice;
  /** The ids that the conversation's calls have, shown or not. Default: those in `messages`. */
  takenIds?: ReadonlySet<string>;
  /** Asks for a streamed reply. If it returns a promise, no more is read until that resolves. */
  onDelta?: (delta: ModelDelta) => void | Promise<void>;
}

/** Why a reply ended. `'refusal'` covers content filters too. */
export type FinishReason = 'stop' | 'tool_calls' | 'length' | 'refusal';

export interface ModelReply {
  message: AssistantMessage;
  usage?: Partial<Usage>;
  finish: FinishReason;
  /** The provider's id for the reply, and its name for the model that wrote it. */
  id?: string;
  model?: string;
}

/** A language model. Only `generate` is needed to bring your own. */
export interface ChatModel {
  generate(request: ModelRequest): Promise<ModelReply>;
  /** Called when an agent is created, with every tool that it may send. Throws if the provider would refuse one. */
  check?(setup: ModelSetup): void;
  /** What the provider will be sent in a weaker form than was asked for. `toolwright check` prints these. */
  warnings?(setup: ModelSetup): string[];
  readonly info?: {
    provider: string;
    model: string;
    /** Where requests go, such as `https://api.openai.com`. */
    origin?: string;
    /** The most tools that one request may carry. */
    maxTools?: number;
  };
}
