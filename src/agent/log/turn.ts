import type { ToolCall } from '../../messages/message';
import type { Told } from '../../messages/thread-details';
import type { Usage } from '../../messages/usage';
import type { Compaction, EntryOf } from './records';
import type { Round } from './round';

/** One input, and what has happened since. */
export interface Turn {
  readonly input: EntryOf<'input'>;
  /** The place of the input among the records, and that of its first message among the messages. */
  readonly position: number;
  readonly start: number;
  /** The place of its first record. Format 1 wrote the caller's state just before the input. */
  readonly first: number;
  /** The number of records when it last stopped. */
  end?: number;
  /** As it stood before the input, for a rewind. */
  readonly compaction: Compaction;
  /** The place of the user's last message. */
  messageAt: number;
  /** The model's latest reply, until it is followed by a correction. */
  round?: Round;
  /** Since the last resume. */
  usage: Usage;
  /** The tokens of the whole turn. */
  spent: number;
  steps: number;
  corrections: number;
  /** The calls that must not be repeated. Scripts and sub-agents share the list of the turn that they run in. */
  unknownCalls: ToolCall[];
  /** The latest rounds that made the same calls, and failed in all of them. */
  failures?: { signature: string; count: number };
  /** Tool search has loaded its matches for the message. */
  matched?: boolean;
  hasCalled?: boolean;
  hasFailed?: boolean;
  /** Only the answer is being written again, so no call runs. */
  answerOnly?: boolean;
  regenerations?: number;
  /** It has ended with a direct result. */
  isDirect?: boolean;
  /** What the model had written when the run was cancelled. No model sees it. */
  unfinished?: Told;
}
