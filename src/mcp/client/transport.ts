import type { ReadBuffer, Transport } from '@modelcontextprotocol/client';
import { clientSdk, clientStdioSdk } from '../sdk';
import { MAX_MESSAGE_MIB, MessageReader, readingFetch } from './message-reader';
import type { McpTarget } from './options';

/** The code of the error that stands in for an answer that never came. It is outside the protocol's own range. */
export const ANSWER_LOST = -31_999;

export function transportTo(target: McpTarget): Transport {
  if ('transport' in target) return target.transport;
  if ('url' in target) {
    const options = { requestInit: { headers: target.headers }, fetch: readingFetch };
    return new (clientSdk().StreamableHTTPClientTransport)(new URL(target.url), options);
  }
  const { command, args = [], env, cwd, stderr } = target;
  // The SDK adds its short list of harmless variables to `env`, and Node leaves out those that are undefined.
  const parameters = { command, args: [...args], env: env as Record<string, string>, cwd, stderr };
  const maxBufferSize = 2 * MAX_MESSAGE_MIB * 2 ** 20;
  const transport = new (clientStdioSdk().StdioClientTransport)({ ...parameters, maxBufferSize });
  // The SDK has no public way to a child's bytes. A release without this field still works, by its own rules.
  const buffer: ReadBuffer | undefined = transport['_readBuffer'];
  if (buffer) {
    const [append, reader] = [buffer.append.bind(buffer), new MessageReader()];
    buffer.append = (chunk): void => append(Buffer.from(reader.readLines(Buffer.from(chunk))));
  }
  return transport;
}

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

/** For one malformed block, such as an image that is not base64, the SDK would fail a call that has had its effect. */
export function replaceBrokenBlocks(transport: Transport): void {
  const { onmessage } = transport;
  const { isSpecType } = clientSdk();
  const note = { type: 'text', text: '[A part of this result is malformed, and cannot be shown.]' };
  transport.onmessage = (message, extra): void => {
    if ('result' in message && Array.isArray(message.result?.content)) {
      const content = message.result.content.map((block) => (isSpecType.ContentBlock(block) ? block : note));
      message = { ...message, result: { ...message.result, content } };
    }
    onmessage?.(message, extra);
  };
}
