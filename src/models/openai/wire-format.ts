import type { JsonSchema } from '../../messages/tool-definition';
import type { Message } from '../../messages/message';
import type { ModelDelta, ModelReply, ModelRequest } from '../chat-model';
import type { SentTool } from '../sent-schemas';

/** What differs between Chat Completions and Responses. */
export interface WireFormat {
  path: string;
  historyField: string;
  /** The body's fields other than tools and history. `format` is the name, schema and strictness of the answer. */
  fields(streamed: boolean, format?: AnswerFormat): Record<string, unknown>;
  tool(tool: SentTool): object;
  /** The `tool_choice` that forces a call of this tool. */
  namedChoice(name: string): object;
  history(messages: readonly Message[]): object[];
  reader(request: ModelRequest): ReplyReader;
}

interface AnswerFormat {
  name: string;
  schema: JsonSchema;
  strict: boolean;
}

/** Puts one reply together. Its methods throw a `Failure` when the provider reports one. */
export interface ReplyReader {
  /** What has arrived and is not yet handed on. The caller empties it. */
  readonly deltas: ModelDelta[];
  /** Takes a buffered reply. */
  whole(payload: object): void;
  /** Takes one event of a stream, and says whether it was the last. */
  event(payload: object): boolean;
  /** @param closed Whether the provider marked the end of its reply, rather than just falling silent. */
  reply(closed: boolean): ModelReply;
}
