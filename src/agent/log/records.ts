import type { StopReason } from '../../messages/agent-result';
import type { Decision, ExternalResult, WaitKind } from '../../messages/approval';
import type { AssistantMessage, Message, ToolCall, ToolMessage } from '../../messages/message';
import type { Told } from '../../messages/thread-details';
import type { Usage } from '../../messages/usage';
import type { FinishReason } from '../../models/chat-model';
import type { RejectedWrite, StateValues } from '../../runtime/state';
import type { ThreadStatus } from '../../runtime/threads';
import type { Change } from './state-changes';

/** Names a call in its conversation. Providers reuse call ids, so its place is its name. */
export interface CallPlace {
  /** The number of records that the conversation had when the model was asked. */
  step: number;
  index: number;
}

export type Halt = 'failed' | 'cancelled';
export type Stop = StopReason | Halt;

/** The results, or the user's messages, before `before` are cut to `chars`. */
export interface Cut {
  before: number;
  chars: number;
}

/** What no model sees any longer, for lack of room. The numbers are places in the conversation's messages. */
export interface Compaction {
  droppedBefore: number;
  clearedBefore: number;
  /** For a round too large for the room, and for a user's message that is. */
  cut?: Cut;
  cutRequest?: Cut;
  summary?: string;
  /** How many characters of each call's arguments the lists of effects show. */
  detail?: number;
}

/** What one model is not shown, since its provider refused it: the media, or all, of the messages at these places. */
export interface Withheld {
  media: number[];
  text: number[];
  /** Of what we wrote about the messages before this place: the summary, and the arguments of calls. */
  notesBefore: number;
}

/** What a script's clock and random numbers start from. */
export interface Seed {
  now: number;
  random: number;
}

type CallEntry = CallPlace &
  (
    | { type: 'call'; call: ToolCall }
    | {
        type: 'wait';
        kind: WaitKind | 'inner';
        args?: Record<string, unknown>;
        /** Those that `args` cannot hold, by their paths. */
        defaults?: Record<string, string>;
        note?: string;
        readOnly?: true;
      }
    | { type: 'answer'; kind: 'approval'; answer: Decision }
    | { type: 'answer'; kind: 'external'; answer: ExternalResult }
    /** `harmless` if the tool is read-only, or if the record only keeps a call that was not run from starting. */
    | { type: 'start'; attempt?: number; harmless?: true }
    /** The method reported that it had no effect. */
    | { type: 'unstart' }
    | {
        type: 'result';
        message: ToolMessage;
        note?: string;
        update?: StateValues;
        direct?: true;
        failed?: true;
        /** What a script gets, if not the content as text. */
        gives?: 'json' | 'nothing';
      }
  );

/** What can happen in a thread. Stored threads hold these, so a change here is a change of format. */
export type Entry = {
  /** For the record of a script or a sub-agent: the places of the calls that it is inside, the outermost first. */
  within?: string[];
} & (
  | CallEntry
  | {
      type: 'input';
      runId: string;
      at?: number;
      messageId?: string;
      replaces?: string;
      messages: Message[];
      changes?: Change[];
    }
  | { type: 'state'; changes: Change[]; replayed?: true }
  | {
      type: 'reply';
      step: number;
      at?: number;
      message: AssistantMessage;
      finish: FinishReason;
      usage?: Partial<Usage>;
    }
  | { type: 'script'; seed: Seed }
  /** Format 1 has no `changes`. */
  | { type: 'round'; step: number; rejected: RejectedWrite[]; changes?: Change[] }
  | { type: 'correction'; step: number; at?: number; text: string }
  | { type: 'tools'; names: string[]; place?: CallPlace }
  /** Format 1 has the summary's `usage` here. */
  | ({ type: 'compaction'; usage?: Partial<Usage> } & Compaction)
  | { type: 'usage'; usage?: Partial<Usage> }
  | { type: 'limit'; model: string; tokens: number }
  | ({ type: 'withhold'; model: string } & Withheld)
  | { type: 'rewind'; before: number; changes: Change[] }
  | { type: 'stop'; reason: Stop; runId?: string; unfinished?: Told }
  | { type: 'resume'; regenerate?: true }
);

export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** The records of format 1 that format 2 writes otherwise. */
type Format1Entry =
  | ({ type: 'approval'; args: Record<string, unknown> } & CallPlace)
  | ({ type: 'decision'; decision: Decision } & CallPlace)
  | { type: 'state'; values: StateValues };

/** A stored record of either format as an entry. */
export function entryOf(record: object): Entry {
  const old = record as Format1Entry;
  if (old.type === 'approval') return { ...old, type: 'wait', kind: 'approval' };
  if (old.type === 'decision') return { ...old, type: 'answer', kind: 'approval', answer: old.decision };
  if (old.type !== 'state' || !old.values) return record as Entry;
  return { type: 'state', changes: Object.entries(old.values).map(([key, set]) => ({ path: [key], set })) };
}

export function nameOf({ step, index }: CallPlace): string {
  return `${step}.${index}`;
}

/** Whatever must happen only once has a key that any writer would choose, so that the first writer wins. */
export function keyOf(entry: Entry, position: number): string {
  // On Temporal, the calls of one round write from several workers, which may all take the thread for equally long.
  const key = ownKeyOf(entry) ?? `${entry.type}${'index' in entry ? nameOf(entry) : ''}#${position}`;
  return entry.within ? [...entry.within, key].join('/') : key;
}

function ownKeyOf(entry: Entry): string | undefined {
  switch (entry.type) {
    case 'reply':
      return `r${entry.step}`;
    case 'round':
    case 'correction':
      return `${entry.type}${entry.step}`;
    case 'start':
      return `s${nameOf(entry)}${entry.attempt ? `#${entry.attempt}` : ''}`;
    case 'result':
      return `t${nameOf(entry)}`;
    case 'call':
      return `c${nameOf(entry)}`;
    case 'wait':
      return entry.kind === 'inner' ? undefined : `${entry.kind}${nameOf(entry)}`;
    case 'answer':
      return `${entry.kind === 'approval' ? 'decision' : 'answer'}${nameOf(entry)}`;
    case 'tools':
      return entry.place && `tools${nameOf(entry.place)}`;
    default:
      return undefined;
  }
}

/** Why the conversation's latest run stands still after this entry, if it does. */
export function stopAfter(stop: Stop | undefined, entry: Entry): Stop | undefined {
  if (entry.within) return stop;
  if (entry.type === 'stop') return entry.reason;
  return entry.type === 'input' || entry.type === 'resume' ? undefined : stop;
}

export function isWait(stop: Stop | undefined): stop is WaitKind {
  return stop === 'approval' || stop === 'external';
}

export function isHalt(stop: Stop | undefined): stop is Halt {
  return stop === 'failed' || stop === 'cancelled';
}

export function statusOf(stop: Stop | undefined): ThreadStatus {
  if (stop === undefined) return 'running';
  return isWait(stop) || isHalt(stop) ? stop : 'finished';
}
