import { StorageError } from '../../errors';
import { frozenCopy } from '../../json/frozen-copy';
import type { Message } from '../../messages/message';
import { addUsage, NO_USAGE } from '../../messages/usage';
import type { Usage } from '../../messages/usage';
import type { RejectedWrite } from '../../runtime/state';
import { unknownCallsIn } from '../../tools/call/unknown-calls';
import { foldCall } from './fold-call';
import { isWait, stopAfter } from './records';
import type { CallPlace, Entry, EntryOf, Stop } from './records';
import { frozenReply, frozenResult, Round } from './round';
import type { CallProgress } from './round';
import { Sight } from './sight';
import { StateLog } from './state-log';
import { isRequest, Transcript } from './transcript';
import type { Stamp } from './transcript';
import type { Turn } from './turn';
import { effectsBetween } from './what-ran';

/**
 * Messages and state as a fold over a thread's records, kept up to date one record at a time. A record that comes too
 * late, from a writer that fell behind, is passed over. A script or a sub-agent has a conversation inside this one.
 */
export class Conversation {
  readonly transcript: Transcript;
  readonly state = new StateLog();
  readonly sight = new Sight();
  readonly turns: Turn[] = [];
  readonly rounds: Round[] = [];
  turn?: Turn;
  stop?: Stop;
  /** The number of records folded, those of the conversations inside too. */
  length = 0;
  /** For a stored thread: roughly the size of those records. */
  characters = 0;
  /** The latest `stop` record, which tells this thread from one that has since been made under the same id. */
  lastStop?: { position: number; runId?: string };
  /** Present while somebody listens to a run in this process. */
  narrator?: { fold(entry: Entry): boolean };
  /** A reply that was asked for before this many records is out of date. */
  private askedSince = 0;
  /** The place of the latest `state` record. */
  private stateAt?: number;
  private inners?: Map<string, Conversation>;

  /**
   * @param thread Absent unless it is stored. Records of format 1 have no time, and take the thread's.
   * @param holder The call of `outer` that it is inside.
   */
  constructor(
    private readonly thread?: { createdAt: number },
    private readonly outer?: Conversation,
    readonly holder?: CallProgress,
  ) {
    this.transcript = new Transcript(thread !== undefined);
  }

  get openRound(): Round | undefined {
    const round = this.turn?.round;
    return round?.closed === false ? round : undefined;
  }

  progressOf({ step, index }: CallPlace): CallProgress | undefined {
    const round = this.turn?.round;
    return round?.step === step ? round.calls[index] : undefined;
  }

  /** The conversation inside the call at a place, given by its name. */
  inner(name: string): Conversation {
    this.inners ??= new Map();
    if (!this.inners.has(name)) {
      const [step, index] = name.split('.').map(Number);
      const inner = new Conversation(undefined, this, this.progressOf({ step, index }));
      if (inner.holder) inner.holder.inner = inner.rounds;
      this.inners.set(name, inner);
    }
    return this.inners.get(name)!;
  }

  /** What the application gets: its own copies, with the results that an open round has so far. */
  messages(): Message[] {
    const { transcript } = this;
    return [...transcript.messages, ...(this.openRound?.results() ?? [])].map((message, index) =>
      transcript.copyOf(message, index),
    );
  }

  /** Applies an entry, through the narrator if there is one. */
  take(entry: Entry): boolean {
    return this.narrator ? this.narrator.fold(entry) : this.apply(entry);
  }

  /** Says whether the entry counted. */
  apply(entry: Entry): boolean {
    this.length++;
    if (this.thread) this.characters += sizeOf(entry);
    if (entry.within) {
      const [name, ...rest] = entry.within;
      const inner = this.inner(name);
      if (inner.holder && entry.type === 'answer') inner.holder.waiting = undefined;
      return inner.take({ ...entry, within: rest.length > 0 ? rest : undefined });
    }
    const counts = this.fold(entry) !== false;
    this.stop = stopAfter(this.stop, entry);
    return counts;
  }

  private fold(entry: Entry): false | void {
    const turn = this.turn!;
    switch (entry.type) {
      case 'input':
        return this.foldInput(entry);
      case 'script':
        this.foldInput({ type: 'input', runId: '', messages: [] });
        return void this.rounds.push((this.turn!.round = Round.ofScript(entry.seed)));
      case 'state':
        this.stateAt = this.length - 1;
        return this.state.change(entry.changes, entry.replayed);
      case 'reply':
        return this.stop || entry.step < this.askedSince ? false : this.foldReply(entry, turn);
      case 'call':
      case 'wait':
      case 'answer':
      case 'start':
      case 'unstart':
      case 'result': {
        const round = this.openRound;
        if (round?.step !== entry.step || !foldCall(round, entry, turn.unknownCalls)) return false;
        return round.unanswered > 0 || round.script || round.hasUpdates() ? undefined : this.close(round, []);
      }
      case 'round':
        return this.openRound?.step === entry.step && this.foldRound(entry, this.openRound);
      case 'correction':
        if (turn.round?.step !== entry.step) return false;
        this.transcript.add(Object.freeze({ role: 'user', content: entry.text, synthetic: true }), this.stamp(entry));
        turn.round = undefined;
        return void turn.corrections++;
      case 'tools':
      case 'compaction':
      case 'limit':
      case 'withhold':
        if (entry.type === 'tools' && !entry.place) turn.matched = true;
        if (entry.type === 'compaction') this.spend(entry.usage);
        return this.sight.apply(entry, this.length);
      case 'usage':
        return this.spend(entry.usage);
      case 'rewind':
        return this.foldRewind(entry);
      case 'stop':
        if (turn) Object.assign(turn, { end: this.length, isDirect: entry.reason === 'direct' });
        if (turn && entry.reason === 'failed') turn.hasFailed = true;
        if (entry.unfinished) turn.unfinished = entry.unfinished;
        this.lastStop = { position: this.length - 1, runId: entry.runId };
        return isWait(entry.reason) && !this.outer ? this.openRound?.pause() : undefined;
      case 'resume':
        return this.foldResume(entry, turn);
      default:
        throw new StorageError(
          `The thread has a record of the unknown type "${(entry as Entry).type}". Upgrade toolwright.`,
        );
    }
  }

  private foldInput(input: EntryOf<'input'>): void {
    const { transcript, sight } = this;
    const { messages } = input;
    const start = transcript.messages.length;
    const unknownCalls = this.outer?.turn?.unknownCalls ?? (isRequest(messages.at(-1)) ? [] : unknownCallsIn(messages));
    this.turn = {
      input,
      position: this.length - 1,
      first: input.at === undefined && this.stateAt === this.length - 2 ? this.stateAt : this.length - 1,
      start,
      compaction: sight.compaction,
      messageAt: 0,
      unknownCalls,
      usage: NO_USAGE,
      spent: 0,
      steps: 0,
      corrections: 0,
    };
    this.turns.push(this.turn);
    messages.forEach((given, index) => {
      if (given.role === 'tool' || given.role === 'system') {
        return transcript.add(given.role === 'tool' ? frozenResult(given) : frozenCopy(given));
      }
      const { id = index === 0 ? input.messageId : undefined, createdAt = input.at, ...message } = given;
      transcript.add(frozenCopy(message), this.stamp({ id, at: createdAt }));
    });
    this.turn.messageAt = transcript.messages.findLastIndex(isRequest);
    if (input.changes) this.state.change(input.changes);
    this.askedSince = this.length;
  }

  private foldReply(entry: EntryOf<'reply'>, turn: Turn): void {
    const round = new Round(entry.step, this.transcript.messages.length, frozenReply(entry.message), entry.finish);
    this.rounds.push((turn.round = round));
    this.transcript.add(round.reply, this.stamp(entry));
    this.askedSince = this.length;
    turn.steps++;
    turn.hasCalled ||= !round.closed;
    this.spend(entry.usage);
  }

  private foldRound({ rejected, changes }: EntryOf<'round'>, round: Round): void {
    const isAccepted = ([key]: [string, unknown]): boolean => !rejected.some((write) => write.key === key);
    if (changes) this.state.change(changes);
    else
      this.state.defer(
        round.updates().map(({ update }) => Object.fromEntries(Object.entries(update).filter(isAccepted))),
      );
    this.close(round, rejected);
  }

  private foldResume({ regenerate }: EntryOf<'resume'>, turn: Turn): void {
    Object.assign(turn, { usage: NO_USAGE, isDirect: false, unfinished: undefined });
    if (!isWait(this.stop)) Object.assign(turn, { steps: 0, corrections: 0, failures: undefined });
    this.askedSince = this.length;
    if (!regenerate) return;
    const kept = this.transcript.messages.findLastIndex((message) => message.role === 'tool' || isRequest(message));
    this.truncate(kept + 1);
    Object.assign(turn, { round: undefined, answerOnly: true, spent: 0, regenerations: (turn.regenerations ?? 0) + 1 });
  }

  private foldRewind({ before, changes }: EntryOf<'rewind'>): void {
    const { turns, transcript } = this;
    const { compaction } = turns.findLast(({ start }) => start <= before)!;
    while (turns.length > 0 && turns.at(-1)!.start >= before) turns.pop();
    this.truncate(before, compaction);
    this.turn = turns.at(-1);
    if (this.turn && this.turn.messageAt >= before) {
      Object.assign(this.turn, { round: undefined, messageAt: transcript.messages.findLastIndex(isRequest) });
    }
    this.state.change(changes);
    this.askedSince = this.length;
  }

  /** Takes messages back, and keeps what their calls did in the model's sight. */
  private truncate(length: number, compaction?: Turn['compaction']): void {
    const effects = effectsBetween(this, length, this.transcript.messages.length);
    this.transcript.truncate(length);
    this.sight.truncate(length, compaction);
    if (effects.length > 0) this.sight.rewinds.push({ at: length, effects });
    while (this.rounds.length > 0 && this.rounds.at(-1)!.at >= length) this.rounds.pop();
  }

  private close(round: Round, rejected: RejectedWrite[]): void {
    round.closed = true;
    this.transcript.messages[round.at] = round.answeredReply();
    for (const message of round.results(rejected)) this.transcript.add(message);

    const turn = this.turn!;
    const signature = round.failureSignature();
    const before = signature === turn.failures?.signature ? (turn.failures?.count ?? 0) : 0;
    turn.failures = signature === undefined ? undefined : { signature, count: before + 1 };
  }

  private spend(usage: Partial<Usage> | undefined): void {
    const { turn } = this;
    if (!usage || !turn) return;
    const before = turn.usage.totalTokens;
    turn.usage = addUsage(turn.usage, usage);
    turn.spent += turn.usage.totalTokens - before;
    this.outer?.spend(usage);
  }

  /** An id is made of what the log holds anyway, so that messages of format 1 have stable ones too. */
  private stamp({ id, at }: { id?: string; at?: number | string }): () => Stamp {
    return () => ({
      id: id ?? `${this.turn!.input.runId}-${this.length}-${this.transcript.messages.length}`,
      createdAt: at ?? this.thread!.createdAt,
    });
  }
}

function sizeOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? value.length : 8;
  return Object.values(value).reduce((sum: number, child) => sum + sizeOf(child), 16);
}
