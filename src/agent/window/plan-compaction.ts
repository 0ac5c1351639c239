import { textOf } from '../../messages/content';
import type { Cost } from '../../messages/token-cost';
import { FULL_DETAIL, LEAST_DETAIL } from '../log/effects';
import type { Compaction } from '../log/records';
import { isRequest } from '../log/transcript';
import type { ModelWindow, View } from './model-window';

/** A compaction frees this share of the room, so that many requests extend one prefix before the next one. */
const KEPT_SHARE = 0.5;
const SHORTEST_PREVIEW = 100;

interface Space {
  /** The tokens that the messages may take. */
  room: number;
  cost: Cost;
  /** The user's own message may be cut, if nothing else helps. */
  mayCutRequest: boolean;
}

/**
 * Clears old results, then drops old messages, then cuts the latest results, each only as far as is needed.
 * Where even that is not enough, it gives the least that can be shown.
 */
export function planCompaction(
  window: ModelWindow,
  view: View,
  space: Space,
): { compaction: Compaction; fits: boolean } {
  const { room, cost } = space;
  const { transcript, turn } = window.conversation;
  const { messages } = transcript;
  const { droppedBefore, clearedBefore, cut, cutRequest, summary } = view.compaction;
  // The summary is left out of the sums, since the caller keeps room for it.
  const next: Compaction = { droppedBefore, clearedBefore, cut, cutRequest };
  const planned = { ...view, compaction: next };
  const costAt = (index: number): number => cost([window.viewOf(index, planned)]);
  const total = (): number => cost(window.messages({ ...view, compaction: { ...next } }));
  const latest = messages.findLastIndex(({ role }) => role !== 'tool');
  const { messageAt } = turn!;
  const target = room * KEPT_SHARE;

  let used = total();
  for (let index = Math.max(clearedBefore, droppedBefore); index < latest && used > target; index++) {
    used -= costAt(index);
    next.clearedBefore = index + 1;
    used += costAt(index);
  }

  // A call and its results go together, and so does the rest of a turn that is already over.
  const isBoundary = (index: number): boolean =>
    index < messageAt ? isRequest(messages[index]) : messages[index].role !== 'tool';
  while (used > target && next.droppedBefore < latest) {
    while (used > target && next.droppedBefore < latest) {
      do used -= costAt(next.droppedBefore++);
      while (next.droppedBefore < latest && !isBoundary(next.droppedBefore));
    }
    used = total();
  }

  /** The lists of effects give up their arguments only as far as this share of the room needs. */
  const shortenEffects = (share: number, least: number): void => {
    const listed = (): number => cost(window.opening(planned).filter((message) => !isRequest(message)));
    while (total() > room && (next.detail ?? FULL_DETAIL) > least && listed() >= room * share) {
      next.detail = (next.detail ?? FULL_DETAIL) > LEAST_DETAIL ? Math.floor((next.detail ?? FULL_DETAIL) / 2) : 0;
    }
  };
  /** Cuts the messages from `from` up to `before` until what `measure` gives is within `most`. */
  const cutTo = (kind: 'cut' | 'cutRequest', [from, before]: number[], measure: () => number, most: number): void => {
    let chars = Math.max(
      SHORTEST_PREVIEW + 1,
      ...messages.slice(from, before).map(({ content }) => textOf(content).length),
    );
    for (let size = measure(); from < before && size > most && chars > SHORTEST_PREVIEW; size = measure()) {
      chars = Math.max(SHORTEST_PREVIEW, Math.floor(chars * Math.min(0.8, Math.max(0.25, most / size))));
      next[kind] = { before, chars };
    }
  };

  shortenEffects(KEPT_SHARE, LEAST_DETAIL);
  if (space.mayCutRequest && messageAt >= 0 && total() > room) {
    cutTo('cutRequest', [messageAt, messageAt + 1], () => costAt(messageAt), target);
  }
  cutTo('cut', [latest + 1, messages.length], total, room);
  if (total() > room) next.clearedBefore = messages.length;
  if (total() > room && !isRequest(messages[latest])) next.droppedBefore = messages.length;
  shortenEffects(0, 0);
  return { compaction: { ...next, summary }, fits: total() <= room };
}
