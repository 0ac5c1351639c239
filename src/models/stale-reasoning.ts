import { ModelError } from '../errors';
import type { Message } from '../messages/message';
import { involvesApproval } from './openai/responses/hosted-approvals';

const STALE =
  /bound to a different conversation|(invalid|corrupted).{0,12}signature.{0,8}thinking|(invalid|corrupted) thought.signature|thought.signature is not valid|invalid_encrypted_content|blocks.{0,60}cannot be modified/i;

/**
 * Signed reasoning can be bound to the tools, prompt and messages that came before it, or to one key. If that is what
 * a provider refused, gives the messages without it.
 */
export function withoutStaleReasoning(error: unknown, messages: readonly Message[]): readonly Message[] | undefined {
  if (!(error instanceof ModelError) || !STALE.test(`${error.code} ${error.message}`)) return undefined;
  return messages.map((message) => {
    if (message.role !== 'assistant' || involvesApproval(message)) return message;
    const toolCalls = message.toolCalls?.map((call) => ({ ...call, provider: undefined }));
    return { ...message, toolCalls, provider: undefined };
  });
}
