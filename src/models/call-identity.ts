import { createHash } from 'node:crypto';
import { wellFormed } from '../json/well-formed';
import type { AssistantMessage, ProviderData, ToolCall, ToolMessage } from '../messages/message';
import type { ModelTarget } from './target';

const PORTABLE_ID = /^[\w-]{1,40}$/;
const PORTABLE_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** What a model wants back with a message or a call, marked as its own. */
export function providerData(data: Record<string, unknown>, { sender, model }: ModelTarget): ProviderData {
  return { name: sender, data: { ...data, model } };
}

/** Whether a message or call has data from this target's provider, whichever model wrote it. */
export function isFromProvider(holder: { provider?: ProviderData }, target: ModelTarget): boolean {
  return holder.provider?.name === target.sender;
}

/** The provider data of a message or call, if this very model wrote it. Data that names no model counts as any's. */
export function ownData(holder: { provider?: ProviderData }, target: ModelTarget): ProviderData['data'] | undefined {
  const data = isFromProvider(holder, target) ? holder.provider!.data : undefined;
  return data?.model === undefined || data.model === target.model ? data : undefined;
}

/** Marks a new call whose id would otherwise be replaced on the way back. Some models rely on their own odd ids. */
export function withIdKept(call: ToolCall, target: ModelTarget): ToolCall {
  return call.provider || !call.id || fits(call.id, target) ? call : { ...call, provider: providerData({}, target) };
}

/** The ids in a message that this target made itself, and so takes back whatever their shape. */
export function keptIds({ toolCalls }: AssistantMessage, target: ModelTarget): Set<string> | undefined {
  let ids: Set<string> | undefined;
  for (const call of toolCalls ?? []) if (ownData(call, target)) (ids ??= new Set()).add(call.id);
  return ids;
}

/** The id under which a result is sent, given the `keptIds` of the reply that it answers. */
export function resultId({ toolCallId }: ToolMessage, kept: Set<string> | undefined, target: ModelTarget): string {
  return kept?.has(toolCallId) ? toolCallId : foreignId(toolCallId, target);
}

/** An id that the target takes. The same id always gives the same one, so calls and results stay paired. */
function foreignId(id: string, target: ModelTarget): string {
  if (fits(id, target)) return id;
  return createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}

/** A call as both APIs want it in a history. A name that a model invented may be one that providers refuse. */
export function wireCall(call: ToolCall, target: ModelTarget): { id: string; name: string; arguments: string } {
  const id = ownData(call, target) ? call.id : foreignId(call.id, target);
  const text = wellFormed(JSON.stringify(call.args));
  if (PORTABLE_NAME.test(call.name)) return { id, name: call.name, arguments: text };
  const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64);
  return { id, name: PORTABLE_NAME.test(name) ? name : `_${name.slice(0, 63)}`, arguments: text };
}

function fits(id: string, target: ModelTarget): boolean {
  return (target.preset.callIds ?? PORTABLE_ID).test(id);
}
