import type { Attributes } from '@opentelemetry/api';
import { textOf } from '../index';
import type { Content, Message } from '../index';

export function inputContent(messages: readonly Message[]): Attributes {
  return { 'gen_ai.input.messages': JSON.stringify(messages.map(toConvention)) };
}

export function outputContent(message: Message, finishReason: string): Attributes {
  return { 'gen_ai.output.messages': JSON.stringify([{ ...toConvention(message), finish_reason: finishReason }]) };
}

/** A message in the shape of the conventions, without artifacts, providers' opaque fields and the bytes of images. */
function toConvention(message: Message): { role: string; parts: object[] } {
  const { role, content } = message;
  if (role === 'tool') {
    return { role, parts: [{ type: 'tool_call_response', id: message.toolCallId, response: textOf(content) }] };
  }
  if (role !== 'assistant') return { role, parts: partsOf(content) };
  const reasoning = message.reasoning ? [{ type: 'reasoning', content: message.reasoning }] : [];
  const calls = message.toolCalls?.map(({ id, name, args }) => ({ type: 'tool_call', id, name, arguments: args }));
  return { role, parts: [...reasoning, ...partsOf(content), ...(calls ?? [])] };
}

function partsOf(content: Content): object[] {
  if (typeof content === 'string') return content === '' ? [] : [{ type: 'text', content }];
  return content.map((part) => (part.type === 'text' ? { type: 'text', content: part.text } : { type: 'image' }));
}
