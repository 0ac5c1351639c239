import type { Message, ToolCall } from '../messages/message';
import { addUsage, NO_USAGE } from '../messages/usage';
import type { Usage } from '../messages/usage';
import { frozenCopy } from '../json/frozen-copy';
import { applyUpdates, initialState, withValues } from '../runtime/state';
import type { AppliedUpdates, RejectedWrite, StateFields, StateValues } from '../runtime/state';
import type { ReadonlyState } from '../runtime/tool-runtime';
import { unknownCallsIn } from '../tools/parallel-calls';
import type { StopReason } from '../messages/agent-result';
import { stopAfter } from './records';
import type { CallPlace, Compaction, Entry, EntryOf, Halt } from './records';
import { frozenResult, Round } from './round';
import type { CallProgress } from './round';

/** What has happened since the last user message. */
export interface Turn {
  runId: string;
  messageId?: string;
  /** The place of the user's last message. */
  messageAt: number;
  usage: Usage;
  steps: number;
  corrections: number;
  unknownCalls: ToolCall[];
  /** The latest rounds that made the same calls, and failed in all of them. */
  failures?: { signature: string; count: number };
  /** Tool search has loaded its matches for the message. */
  matched?: boolean;
}

/**
 * Messages and state as a fold over a thread's records, kept up to date one record at a time. It never throws:
 * a record that comes too late, from a writer that fell behind, is passed over.
 */
export class Conversation {
  /** Frozen messages, without the results of an open round. */
  readonly messages: Message[] = [];
  readonly callIds = new Set<string>();
  turn?: Turn;
  /** The model's latest reply, until it is followed by a user message or a correction. */
  round?: Round;
  stop?: StopReason | Halt;
  compaction?: Compaction;
  /** The tools that tool search has loaded, each with the number of the record that last asked for it. */
  loadedTools?: Map<string, number>;
  /** The number of records folded. */
  length = 0;
  /** A reply that was asked for before this many records is out of date. */
  private askedSince = 0;
  private planned?: { round: Round; applied: AppliedUpdates };
  private values: StateValues;
  private snapshot?: ReadonlyState;

  constructor(private readonly fields: StateFields) {
    this.values = initialState(fields);
  }

  get state(): StateValues {
    return Object.isFrozen(this.values) ? this.values : (this.values = withValues({}, this.values));
  }

  get openRound(): Round | undefined {
    return this.round?.closed === false ? this.round : undefined;
  }

  progressOf({ step, index }: CallPlace): CallProgress | undefined {
    return this.round?.step === step ? this.round.calls[index] : undefined;
  }

  /** What tools and the system prompt read. */
  readonlyState(): ReadonlyState {
    return (this.snapshot ??= Object.freeze({ ...this.state, messages: Object.freeze([...this.messages]) }));
  }

  /** What the application gets: its own copies, with the results that an open round has so far. */
  transcript(): Message[] {
    return [...this.messages, ...(this.openRound?.results() ?? [])].map((message) => ({ ...message }));
  }

  /** What closing the round would do to the state. It is remembered, so that each reducer runs once. */
  planUpdates(round: Round): AppliedUpdates {
    const updates = round.calls.map(({ result }) => result?.update);
    this.planned = { round, applied: applyUpdates(this.fields, this.state, updates) };
    return this.planned.applied;
  }

  apply(entry: Entry): void {
    this.length++;
    switch (entry.type) {
      case 'input':
        this.applyInput(entry);
        break;
      case 'state':
        this.values = withValues(this.values, entry.values);
        this.snapshot = undefined;
        break;
      case 'reply':
        this.applyReply(entry);
        break;
      case 'approval':
      case 'decision':
      case 'start':
      case 'result':
        this.applyToCall(entry);
        break;
      case 'round':
        if (this.openRound?.step === entry.step) this.applyRound(this.openRound, entry.rejected);
        break;
      case 'correction':
        if (this.round?.step !== entry.step) break;
        this.add(Object.freeze({ role: 'user', content: entry.text }));
        this.round = undefined;
        this.turn!.corrections++;
        break;
      case 'tools':
        entry.names.forEach((name) => (this.loadedTools ??= new Map()).set(name, this.length));
        if (!entry.place) this.turn!.matched = true;
        break;
      case 'compaction':
        this.compaction = entry;
        this.turn!.usage = addUsage(this.turn!.usage, entry.usage);
        break;
      case 'stop':
        if (entry.reason === 'approval' && this.round) this.round.hasPaused = true;
        break;
      case 'resume':
        this.applyResume(this.turn!);
        break;
    }
    this.stop = stopAfter(this.stop, entry);
  }

  private applyInput({ runId, messageId, messages }: EntryOf<'input'>): void {
    for (const message of messages) this.add(message.role === 'tool' ? frozenResult(message) : frozenCopy(message));
    const messageAt = this.messages.findLastIndex(({ role }) => role === 'user');
    const unknownCalls = messages.at(-1)?.role === 'user' ? [] : unknownCallsIn(messages);
    this.turn = { runId, messageId, messageAt, usage: NO_USAGE, steps: 0, corrections: 0, unknownCalls };
    this.round = undefined;
    this.askedSince = this.length;
  }

  private applyResume(turn: Turn): void {
    turn.usage = NO_USAGE;
    if (this.stop !== 'approval') Object.assign(turn, { steps: 0, corrections: 0, failures: undefined });
    this.askedSince = this.length;
  }

  private applyReply(entry: EntryOf<'reply'>): void {
    if (this.stop || entry.step < this.askedSince) return;
    this.askedSince = this.length;
    this.round = new Round(entry);
    this.add(this.round.reply);
    this.turn!.steps++;
    this.turn!.usage = addUsage(this.turn!.usage, entry.usage);
  }

  private applyToCall(entry: EntryOf<'approval' | 'decision' | 'start' | 'result'>): void {
    const progress = this.progressOf(entry);
    if (!progress || progress.result) return;
    if (entry.type === 'approval') progress.proposed = frozenCopy(entry.args);
    else if (entry.type === 'decision') progress.decision = frozenCopy(entry.decision);
    else if (entry.type === 'start') progress.started = true;
    else {
      const { call, decision } = progress;
      const round = this.round!;
      progress.result = { ...entry, message: frozenResult(entry.message), update: frozenCopy(entry.update) };
      if (entry.message.outcome) this.turn!.unknownCalls.push(call);
      if (entry.message.outcome && decision?.approve && decision.args) {
        this.turn!.unknownCalls.push({ ...call, args: decision.args });
      }
      if (--round.unanswered === 0 && !round.hasUpdates()) this.close(round, []);
    }
  }

  private applyRound(round: Round, rejected: RejectedWrite[]): void {
    if (this.planned?.round === round) this.values = this.planned.applied.state;
    else {
      const refused = new Set(rejected.map(({ key }) => key));
      const accepted = round.calls.map(({ result }) =>
        Object.fromEntries(Object.entries(result?.update ?? {}).filter(([key]) => !refused.has(key))),
      );
      // The record says what was accepted, even if the agent that reads it now declares no reducer for a key.
      for (const update of accepted) this.values = applyUpdates(this.fields, this.values, [update]).state;
    }
    this.planned = undefined;
    this.close(round, rejected);
  }

  private close(round: Round, rejected: RejectedWrite[]): void {
    round.closed = true;
    this.messages[this.messages.lastIndexOf(round.reply)] = round.answeredReply();
    for (const message of round.results(rejected)) this.add(message);
    this.snapshot = undefined;

    const turn = this.turn!;
    const signature = round.failureSignature();
    const before = signature === turn.failures?.signature ? (turn.failures?.count ?? 0) : 0;
    turn.failures = signature === undefined ? undefined : { signature, count: before + 1 };
  }

  private add(message: Message): void {
    this.messages.push(message);
    this.snapshot = undefined;
    if (message.role === 'assistant') message.toolCalls?.forEach(({ id }) => this.callIds.add(id));
  }
}
