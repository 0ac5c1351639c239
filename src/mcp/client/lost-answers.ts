import type { Transport } from '@modelcontextprotocol/client';
import { clientSdk } from '../sdk';

/** The code of the error that stands in for an answer that never came. It is outside the protocol's own range. */
export const ANSWER_LOST = -31_999;

/**
 * When a server goes away in the middle of a streamed answer, the SDK leaves the request waiting for its time-out.
 * This fails it at once. A request that has had its answer takes no notice of a second one.
 */
export function failLostAnswers(transport: Transport): void {
  const send = transport.send.bind(transport);
  transport.send = (message, options): Promise<void> => {
    if (!clientSdk().isJSONRPCRequest(message) || options?.onRequestStreamEnd) return send(message, options);
    const error = { code: ANSWER_LOST, message: 'The connection ended before the answer came.' };
    const onRequestStreamEnd = (): void => transport.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return send(message, { ...options, onRequestStreamEnd });
  };
}
