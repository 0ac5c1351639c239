import type { AssistantMessage } from '../../../messages/message';
import { toToolCall } from '../../../messages/tool-call';
import { providerData } from '../../call-identity';
import type { Target } from '../../target';
import { readCitation } from '../citations';
import type { WireCitation } from '../citations';
import { withSpans } from '../../reasoning-spans';
import type { ReasoningBlock } from '../../reasoning-spans';

type Part = { type: string; text?: string; refusal?: string; annotations?: WireCitation[] };

export interface OutputItem {
  type: string;
  id?: string;
  status?: string;
  content?: Part[];
  summary?: Part[];
  encrypted_content?: string;
  phase?: string;
  call_id?: string;
  name?: string;
  arguments?: unknown;
  server_label?: string;
}

/**
 * The place of one output item in a reply. Items must go back in their order, so `message.provider` keeps a list of
 * these, with only what the message does not hold elsewhere.
 */
export interface Slot {
  type: string;
  id?: string;
  phase?: string;
  /** How much of `message.content` is this item's. */
  length?: number;
  /** Commentary that is no part of `message.content`. */
  text?: string;
  summary?: ReasoningBlock[];
  content?: ReasoningBlock[];
  encrypted_content?: string;
}

export function textOfItem(item: OutputItem): string {
  return (item.content ?? []).map(textOfPart).join('');
}

export function reasoningOf({ summary, content }: OutputItem): string {
  return [...(summary ?? []), ...(content ?? [])].map(textOfPart).filter(Boolean).join('\n\n');
}

export function isRefusal(item: OutputItem): boolean {
  return item.type === 'message' && (item.content ?? []).some((part) => part.type === 'refusal');
}

export function readOutput(items: readonly OutputItem[], target: Target): AssistantMessage {
  const message: AssistantMessage = { role: 'assistant', content: '' };
  const thoughts = items.filter((item) => item.type === 'reasoning');
  const reasoning = thoughts.map(reasoningOf).filter(Boolean).join('\n\n');
  if (reasoning) message.reasoning = reasoning;
  const hasAnswer = items.some((item) => item.phase === 'final_answer');

  const slots = items.map((item): Slot => {
    const { type, id, ...details } = item;
    const slot: Slot = id ? { type, id } : { type };
    if (type === 'reasoning') {
      slot.summary = withSpans(item.summary ?? [], reasoning);
      if (item.content?.length) slot.content = withSpans(item.content, reasoning);
      if (item.encrypted_content) slot.encrypted_content = item.encrypted_content;
    } else if (type === 'message') {
      if (item.phase) slot.phase = item.phase;
      if (hasAnswer && item.phase === 'commentary') slot.text = textOfItem(item);
      else slot.length = addText(message, item);
    } else if (type === 'function_call') {
      (message.toolCalls ??= []).push(toToolCall({ id: item.call_id, name: item.name!, args: item.arguments }));
    } else if (type === 'mcp_approval_request') {
      const provider = { name: target.sender, data: { server_label: item.server_label } };
      (message.approvalRequests ??= []).push(toToolCall({ id, name: item.name!, args: item.arguments, provider }));
    } else {
      (message.serverToolCalls ??= []).push({ id: id ?? '', type, details });
    }
    return slot;
  });

  const isPlain = slots.every(({ type, phase }) => type === 'function_call' || (type === 'message' && !phase));
  if (!isPlain) message.provider = providerData({ slots }, target);
  return message;
}

function addText(message: AssistantMessage, item: OutputItem): number {
  const start = message.content.length;
  for (const part of item.content ?? []) {
    for (const annotation of part.annotations ?? []) {
      (message.citations ??= []).push(readCitation(annotation, message.content.length));
    }
    message.content += textOfPart(part);
  }
  return message.content.length - start;
}

function textOfPart(part: Part): string {
  return part.text ?? part.refusal ?? '';
}
