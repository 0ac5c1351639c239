import { createHash } from 'node:crypto';
import type { AssistantMessage, ProviderData, ToolCall } from '../messages/message';
import type { Target } from './target';

const PORTABLE_ID = /^[\w-]{1,40}$/;
const PORTABLE_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** The provider data of a message or call, if it came from this target. */
export function ownData(holder: { provider?: ProviderData }, target: Target): Record<string, unknown> | undefined {
  return holder.provider?.name === target.sender ? holder.provider.data : undefined;
}

/** Marks a new call whose id would otherwise be replaced on the way back. Some models rely on their own odd ids. */
export function withIdKept(call: ToolCall, target: Target): ToolCall {
  return call.provider || !call.id || fits(call.id, target)
    ? call
    : { ...call, provider: { name: target.sender, data: {} } };
}

/** The ids in a message that this target made itself, and so takes back whatever their shape. */
export function keptIds({ toolCalls }: AssistantMessage, target: Target): Set<string> | undefined {
  let ids: Set<string> | undefined;
  for (const call of toolCalls ?? []) if (ownData(call, target)) (ids ??= new Set()).add(call.id);
  return ids;
}

/** An id that the target takes. The same id always gives the same one, so calls and results stay paired. */
export function foreignId(id: string, target: Target): string {
  if (fits(id, target)) return id;
  return createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}

/** A call as both APIs want it in a history. A name that a model invented may be one that providers refuse. */
export function wireCall(call: ToolCall, target: Target): { id: string; name: string; arguments: string } {
  const id = ownData(call, target) ? call.id : foreignId(call.id, target);
  const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64);
  return { id, name: PORTABLE_NAME.test(name) ? name : `_${name.slice(0, 63)}`, arguments: JSON.stringify(call.args) };
}

function fits(id: string, target: Target): boolean {
  return (target.preset.callIds ?? PORTABLE_ID).test(id);
}
