import { excerpt } from '../../json/excerpt';
import type { PendingCall } from '../../messages/approval';
import type { FoundCall } from './round';

export function deniedIn(calls: readonly FoundCall[]): PendingCall[] {
  return calls
    .filter(({ progress }) => progress.decision?.approve === false)
    .map(({ id, progress: { call, shown } }) => ({ id, name: call.name, args: shown!, kind: 'approval' }));
}

/** A sub-agent may leave a denial out of its answer, or even claim success, so the outer model is told by us. */
export function unapprovedNote(calls: readonly PendingCall[]): string | undefined {
  if (calls.length === 0) return undefined;
  const lines = new Set(calls.map(({ name, args }) => `- ${name} ${excerpt(JSON.stringify(args), 500)}`));
  return `These calls of the agent needed approval, did not get it, and were not run:\n${[...lines].join('\n')}`;
}
