import type { Attributes } from '@opentelemetry/api';
import { textOf } from '../index';
import type { Content, Message } from '../index';

/** The conventions' words for why a reply or a run ended, where they differ from ours. */
const FINISH_REASONS = new Map([
  ['answer', 'stop'],
  ['direct', 'stop'],
  ['tool_calls', 'tool_call'],
  ['approval', 'tool_call'],
  ['external', 'tool_call'],
  ['refusal', 'content_filter'],
]);

export function inputContent(messages: readonly Message[]): Attributes {
  return { 'gen_ai.input.messages': JSON.stringify(messages.map(toConvention)) };
}

export function outputContent(message: Message, finishReason: string): Attributes {
  const output = { ...toConvention(message), finish_reason: FINISH_REASONS.get(finishReason) ?? finishReason };
  return { 'gen_ai.output.messages': JSON.stringify([output]) };
}

/** A message in the shape of the conventions, without artifacts, providers' opaque fields and the bytes of media. */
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
  return content.map((part) => (part.type === 'text' ? { type: 'text', content: part.text } : { type: part.type }));
}
