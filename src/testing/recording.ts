import type { ChatModel, Message, ModelDelta, ModelError, ModelReply, ModelRequest } from '../index';

export interface RecordingOptions {
  /**
   * Rewrites each text of a request before it is stored or compared. Use it for what changes from run to run, such as
   * times, and pass the same function when recording and replaying. Replies are stored as they came.
   */
  mask?: (text: string) => string;
}

/** One request, and the reply or the provider's error that it got. */
export interface Exchange {
  request: unknown;
  deltas?: ModelDelta[];
  reply?: ModelReply;
  error?: Pick<ModelError, 'message' | 'provider' | 'status' | 'code' | 'retryable' | 'refused' | 'tokens'>;
}

/** The content of a recording's file. */
export interface Recording {
  info?: ChatModel['info'];
  exchanges: Exchange[];
}

/** What a model reads of a request, as JSON. Call ids become their order, since an agent may make up random ones. */
export function comparable(request: ModelRequest, { mask }: RecordingOptions): unknown {
  const ids = new Map<string, number>();
  const orderOf = (id: string): number => ids.get(id) ?? ids.set(id, ids.size + 1).size;
  const visible = (message: Message): object => {
    const { role, content } = message;
    if (role === 'tool') return { role, call: orderOf(message.toolCallId), status: message.status, content };
    const calls = role === 'assistant' ? message.toolCalls : undefined;
    return { role, content, calls: calls?.map(({ id, name, args }) => ({ call: orderOf(id), name, args })) };
  };
  const { messages, tools = [], serverTools, outputSchema } = request;
  const text = JSON.stringify({ messages: messages.map(visible), tools, serverTools, outputSchema });
  return JSON.parse(text, (_, value: unknown) => (mask && typeof value === 'string' ? mask(value) : value));
}
