import { setTimeout as sleep } from 'node:timers/promises';
import { ToolwrightError } from '../../errors';
import type { ThreadRef } from '../../runtime/threads';
import type { AgentSettings } from '../agent-settings';
import { readEntries } from '../log/journal';
import { isWait } from '../log/records';
import type { Entry } from '../log/records';
import { pausedResult, storedResult } from '../loop/ending';
import { EventStream } from './event-stream';
import type { EventSink } from './event-stream';
import { Narrator } from './narrator';

/** How often a run is looked at: in this process, and through the database. */
const LOCAL_POLL_MS = 30;
const REMOTE_POLL_MS = 250;

/** The events of the run under way on a thread, or `null` if there is none. */
export async function follow(
  agent: AgentSettings,
  ref: ThreadRef,
  { signal, detailed }: { signal?: AbortSignal; detailed?: boolean },
): Promise<EventStream | null> {
  if ((await agent.folds!.threads.describe(ref))?.status !== 'running') return null;
  return new EventStream((sink, left) => followThread(agent, ref, { sink, signal: left, detailed }), signal);
}

/** Tells a thread's latest turn from its start, until its run stops. If nobody holds the thread, it ends without `done`. */
async function followThread(
  agent: AgentSettings,
  ref: ThreadRef,
  { sink, signal, detailed }: { sink: EventSink; signal: AbortSignal; detailed?: boolean },
): Promise<void> {
  const folds = agent.folds!;
  const { threads } = folds;
  const entries = await readEntries(threads, ref);
  const lastInput = entries.findLastIndex(isInput);
  const rewoundAt = entries.findLastIndex((entry) => entry.type === 'rewind');
  // After a rewind the run belongs to an earlier turn, and the later ones are not told.
  const start = rewoundAt > lastInput ? ((await folds.fold(ref, entries)).turn?.position ?? 0) : Math.max(0, lastInput);
  const conversation = await folds.fold(ref, entries.slice(0, start + 1));
  const narrator = new Narrator(conversation, (event) => sink.push(event), detailed);
  const rewrittenAt = entries.findLastIndex((entry) => entry.type === 'resume' && entry.regenerate);
  let isRewound = false;
  entries.forEach((entry, position) => {
    if (position <= start) return;
    isRewound = position < rewoundAt && (isRewound || isInput(entry));
    if (isRewound || (position < rewrittenAt && isAnswer(entry))) conversation.apply(entry);
    else narrator.fold(entry);
  });

  for (let isHeld = true; !conversation.stop;) {
    if (!isHeld) return;
    const local = agent.narrators.get(JSON.stringify(ref));
    if (local?.conversation.length === conversation.length) narrator.catchUp(local.told);
    await sleep(local ? LOCAL_POLL_MS : REMOTE_POLL_MS, undefined, { signal });
    if (local?.conversation.length === conversation.length && agent.narrators.has(JSON.stringify(ref))) continue;
    // Asked before the records are, so that a run which has just ended is not taken for one that died.
    isHeld = (await threads.describe(ref))?.isHeld === true;
    for (const entry of await readEntries(threads, ref, conversation.length)) {
      if (conversation.stop) break;
      if (isInput(entry)) throw new ToolwrightError('A new message has taken the thread over.');
      narrator.fold(entry);
    }
  }
  if (conversation.stop === 'cancelled') throw new DOMException('The run was cancelled.', 'AbortError');
  if (conversation.stop === 'failed')
    throw new ToolwrightError('The run failed. Its error went to whoever started it.');
  const result = isWait(conversation.stop)
    ? pausedResult(conversation, agent)
    : await storedResult(conversation, agent);
  sink.push({ type: 'done', result });
}

function isInput(entry: Entry): boolean {
  return entry.type === 'input' && !entry.within;
}

function isAnswer(entry: Entry): boolean {
  return !entry.within && (entry.type === 'correction' || (entry.type === 'reply' && !entry.message.toolCalls));
}
