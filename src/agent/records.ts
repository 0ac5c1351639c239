import type { AssistantMessage, Message, ToolMessage } from '../messages/message';
import type { Usage } from '../messages/usage';
import type { FinishReason } from '../models/chat-model';
import type { Decision } from '../messages/approval';
import type { RejectedWrite, StateValues } from '../runtime/state';
import type { ThreadStatus } from '../runtime/threads';
import type { StopReason } from '../messages/agent-result';

/** Names a call. Providers reuse call ids, so its place is its name. */
export interface CallPlace {
  /** The number of records that the thread had when the model was asked. */
  step: number;
  index: number;
}

export type Halt = 'failed' | 'cancelled';

/** What the model no longer sees. The numbers are places in the conversation's messages. */
export interface Compaction {
  droppedBefore: number;
  clearedBefore: number;
  /** A round too large for the budget: its results, which end before `before`, are cut to `chars`. */
  cut?: { before: number; chars: number };
  summary?: string;
}

/** What can happen in a thread. Stored threads hold these, so a change here is a change of format. */
export type Entry =
  | { type: 'input'; runId: string; messageId?: string; messages: Message[] }
  | { type: 'state'; values: StateValues }
  | { type: 'reply'; step: number; message: AssistantMessage; finish: FinishReason; usage?: Partial<Usage> }
  | ({ type: 'approval'; args: Record<string, unknown> } & CallPlace)
  | ({ type: 'decision'; decision: Decision } & CallPlace)
  | ({ type: 'start' } & CallPlace)
  | ({ type: 'result'; message: ToolMessage; update?: StateValues; direct?: true; failed?: true } & CallPlace)
  | { type: 'round'; step: number; rejected: RejectedWrite[] }
  | { type: 'correction'; step: number; text: string }
  | { type: 'tools'; names: string[]; place?: CallPlace }
  | ({ type: 'compaction'; usage?: Partial<Usage> } & Compaction)
  | { type: 'stop'; reason: StopReason | Halt }
  | { type: 'resume' };

export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** Whatever must happen only once has a key that any writer would choose, so that the first writer wins. */
export function keyOf(entry: Entry, position: number): string {
  switch (entry.type) {
    case 'input':
      return entry.messageId === undefined ? `input#${position}` : `m:${entry.messageId}`;
    case 'reply':
      return `r${entry.step}`;
    case 'round':
    case 'correction':
      return `${entry.type}${entry.step}`;
    case 'start':
      return `s${entry.step}.${entry.index}`;
    case 'result':
      return `t${entry.step}.${entry.index}`;
    case 'approval':
    case 'decision':
      return `${entry.type}${entry.step}.${entry.index}`;
    case 'tools':
      return entry.place ? `tools${entry.place.step}.${entry.place.index}` : `tools#${position}`;
    default:
      return `${entry.type}#${position}`;
  }
}

/** Why the latest run stands still after this entry, if it does. */
export function stopAfter(stop: StopReason | Halt | undefined, entry: Entry): StopReason | Halt | undefined {
  if (entry.type === 'stop') return entry.reason;
  return entry.type === 'input' || entry.type === 'resume' ? undefined : stop;
}

export function statusOf(stop: StopReason | Halt | undefined): ThreadStatus {
  if (stop === undefined) return 'running';
  return stop === 'approval' || stop === 'failed' || stop === 'cancelled' ? stop : 'finished';
}
