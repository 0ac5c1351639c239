import type { AssistantMessage, ServerToolCall, ToolCall } from '../../../messages/message';
import { isFromProvider, ownData, wireCall } from '../../call-identity';
import { withTexts } from '../../reasoning-spans';
import type { Target } from '../../target';
import { decisionItem, involvesApproval, requestItem } from './hosted-approvals';
import type { Slot } from './output-items';

type Item = { type?: string; [field: string]: unknown };

/** An earlier reply as input items. Its text and calls come from the message, which may have changed since. */
export function replyItems(message: AssistantMessage, target: Target, approvals: ReadonlySet<string>): object[] {
  // An approval is owed to the provider, whichever of its models is asked next.
  const data =
    involvesApproval(message) && isFromProvider(message, target) ? message.provider!.data : ownData(message, target);
  const slots = (data?.slots ?? []) as Slot[];
  const requests = (message.approvalRequests ?? []).filter(({ id }) => approvals.has(id));
  const calls = [...(message.toolCalls ?? [])];
  const serverCalls = [...(message.serverToolCalls ?? [])];
  const lastText = slots.findLast((slot) => slot.length !== undefined);
  const decisions: object[] = [];
  let unsaid = message.content;

  const fill = (slot: Slot): Item | undefined => {
    if (slot.type === 'reasoning') return reasoningItem(slot, message, target);
    if (slot.type === 'function_call') return calls.length > 0 ? callItem(calls.shift()!, target, slot.id) : undefined;
    if (slot.type === 'message') {
      const text = slot.text ?? (slot === lastText ? unsaid : unsaid.slice(0, slot.length));
      if (slot.text === undefined) unsaid = unsaid.slice(text.length);
      return text ? textItem(text, slot) : undefined;
    }
    if (slot.type === 'mcp_approval_request') {
      const request = requests.find(({ id }) => id === slot.id);
      if (request) decisions.push(decisionItem(request));
      return request && requestItem(request);
    }
    const index = serverCalls.findIndex(({ id }) => id === (slot.id ?? ''));
    return index < 0 ? undefined : serverItem(serverCalls.splice(index, 1)[0], approvals);
  };

  const filled = slots.map(fill);
  // Reasoning is refused without the item that it led to.
  for (let index = filled.length - 1; index >= 0; index--) {
    if (slots[index].type === 'reasoning' && !filled[index + 1]) filled[index] = undefined;
  }
  const items = filled.filter((item) => item !== undefined);
  if (unsaid) items.unshift(textItem(unsaid));
  items.push(...calls.map((call) => callItem(call, target)));
  if (target.preset.callsLast) items.sort((one, other) => Number(isCall(one)) - Number(isCall(other)));
  return [...items, ...decisions];
}

/** Unless the provider stored it, reasoning that came without its content cannot be looked up, and fails the request. */
function reasoningItem(slot: Slot, { reasoning }: AssistantMessage, { options }: Target): Item | undefined {
  const content = slot.content && withTexts(slot.content, reasoning);
  if (!slot.encrypted_content && !content?.length && options.params?.store !== true) return undefined;
  return { ...slot, summary: withTexts(slot.summary ?? [], reasoning), content };
}

function textItem(text: string, { id, phase }: Partial<Slot> = {}): Item {
  if (!id) return { role: 'assistant', content: text, phase };
  const content = [{ type: 'output_text', text, annotations: [] }];
  return { type: 'message', id, role: 'assistant', status: 'completed', content, phase };
}

function callItem(call: ToolCall, target: Target, itemId?: string): Item {
  const { id, ...invocation } = wireCall(call, target);
  return { type: 'function_call', id: itemId, call_id: id, ...invocation };
}

function serverItem({ id, type, details }: ServerToolCall, approvals: ReadonlySet<string>): Item {
  const item: Item = { ...details, type, id: id || undefined };
  if (!approvals.has(item.approval_request_id as string)) delete item.approval_request_id;
  return item;
}

function isCall(item: Item): boolean {
  return item.type === 'function_call';
}
