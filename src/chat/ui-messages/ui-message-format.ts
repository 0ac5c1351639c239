import type { ChatFormat, OpenWriter } from '../format';
import type { ChatOptions } from '../options';
import { replyMessage, userMessage } from './parts';
import { readRequest } from './read-request';
import { UiMessageWriter } from './ui-message-writer';

/** The AI SDK's UI messages and their stream. */
export function uiMessageFormat({ clientVersion = 6, maxAttachmentBytes = 10 * 2 ** 20 }: ChatOptions): ChatFormat {
  const writerFor =
    (held: Record<string, unknown>[]): OpenWriter =>
    (outbox, messageId) =>
      new UiMessageWriter(outbox, { messageId, clientVersion, held });
  return {
    headers: { 'x-vercel-ai-ui-message-stream': 'v1' },
    read(body) {
      const { threadId, action, held } = readRequest(body, maxAttachmentBytes);
      return { threadId, action, openWriter: writerFor(held) };
    },
    openWriter: writerFor([]),
    message: (message) => ('role' in message ? userMessage(message) : replyMessage(message, clientVersion)),
  };
}
