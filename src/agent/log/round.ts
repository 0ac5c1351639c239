import { frozenCopy, frozenJson } from '../../json/frozen-copy';
import { fingerprint } from '../../json/json-value';
import { editOf } from '../../messages/approval';
import type { Decision, ExternalResult, PendingCall } from '../../messages/approval';
import { textOf } from '../../messages/content';
import type { AssistantMessage, ToolCall, ToolMessage } from '../../messages/message';
import type { FinishReason } from '../../models/chat-model';
import { rejectionNote } from '../../runtime/state';
import type { RejectedWrite, StateValues } from '../../runtime/state';
import { FEEDBACK, withNotes } from '../../tools/call/feedback';
import { effectOf, innerEffectsNote, serverEffects } from './effects';
import type { Effect } from './effects';
import { nameOf } from './records';
import type { CallPlace, EntryOf, Seed } from './records';

/** How far one call has come. */
export interface CallProgress {
  readonly call: ToolCall;
  /** The provider runs it, and only asks for our approval. */
  readonly hosted: boolean;
  /** What it waits for now. */
  waiting?: EntryOf<'wait'>;
  /** The arguments that were last put before somebody. */
  shown?: Record<string, unknown>;
  defaults?: Record<string, string>;
  /** The arguments of each kind of wait that it has had. */
  asked?: Partial<Record<EntryOf<'wait'>['kind'], Record<string, unknown>>>;
  decision?: Decision;
  externalResult?: ExternalResult;
  started?: boolean;
  /** How often it has started. */
  attempts: number;
  mayHaveEffect?: boolean;
  note?: string;
  result?: Pick<EntryOf<'result'>, 'message' | 'update' | 'direct' | 'failed' | 'gives'>;
  /** The rounds of the script or the sub-agent that it holds. */
  inner?: readonly Round[];
}

/** A call somewhere in a round, with the id that it has in the whole thread. */
export interface FoundCall {
  id: string;
  within?: string;
  /** The places of the calls that it is inside, and the names of their tools. */
  path: string[];
  outerNames: string[];
  step: number;
  index: number;
  progress: CallProgress;
}

/** One reply of the model and what became of its calls, or all the calls of one script. */
export class Round {
  readonly calls: CallProgress[];
  unanswered: number;
  /** Its results are in the conversation, and its updates are in the state. A script's round never closes. */
  closed: boolean;
  /** The application has been told of its pending calls. */
  hasPaused = false;
  /** Only a script has these: its seed, and the places of its calls in the order in which they ended. */
  script?: { seed: Seed; ended: number[] };

  /** @param at The place of the reply in the conversation's messages. */
  constructor(
    readonly step: number,
    readonly at: number,
    readonly reply: AssistantMessage,
    readonly finish: FinishReason,
  ) {
    const { toolCalls = [], approvalRequests = [] } = reply;
    this.calls = [...toolCalls, ...approvalRequests].map((call, index) => progressOf(call, index >= toolCalls.length));
    this.unanswered = this.calls.length;
    this.closed = this.unanswered === 0;
  }

  static ofScript(seed: Seed): Round {
    const round = new Round(0, 0, { role: 'assistant', content: '' }, 'tool_calls');
    return Object.assign(round, { closed: false, script: { seed, ended: [] } });
  }

  /** The places of the calls that can go on now. */
  runnable(): CallPlace[] {
    const places = this.calls.map((_, index) => ({ step: this.step, index }));
    return places.filter(({ index }) => !this.calls[index].result && !this.calls[index].waiting);
  }

  /** Its calls, each followed by those inside it. With `open`, only those that can still go on. */
  *find({ open }: { open: boolean }, outer?: FoundCall): Generator<FoundCall> {
    for (const [index, progress] of this.calls.entries()) {
      if (open && progress.result) continue;
      const found: FoundCall = { id: progress.call.id, path: [], outerNames: [], step: this.step, index, progress };
      if (outer) {
        found.id = `${outer.id}/${found.id}`;
        found.within = outer.within ?? outer.id;
        found.path = [...outer.path, nameOf(outer)];
        found.outerNames = [...outer.outerNames, outer.progress.call.name];
      }
      yield found;
      for (const round of progress.inner ?? []) yield* round.find({ open }, found);
    }
  }

  /** The application is told of its pending calls. */
  pause(): void {
    this.hasPaused = true;
    for (const { progress } of this.find({ open: true })) handOver(progress);
  }

  pending(): PendingCall[] {
    return [...this.find({ open: true })].flatMap((found) => pendingCall(found) ?? []);
  }

  /** The state updates so far, in call order. Those of a script's calls count as the script's own. */
  updates(): { index: number; update: StateValues }[] {
    return this.calls.flatMap(({ result, inner }, index) => [
      ...(inner?.[0]?.script ? inner[0].updates().map(({ update }) => ({ index, update })) : []),
      ...(result?.update ? [{ index, update: result.update }] : []),
    ]);
  }

  hasUpdates(): boolean {
    return this.calls.some(({ result, inner }) => result?.update || (inner?.[0]?.script && inner[0].hasUpdates()));
  }

  effects(): Effect[] {
    const called = this.calls.flatMap((progress) => {
      const { call, hosted, decision, result, mayHaveEffect } = progress;
      const args = editOf(decision) ?? call.args;
      const hasRun = hosted ? result?.message.status === 'success' : mayHaveEffect;
      return [...(hasRun ? [effectOf({ ...call, args }, result?.message)] : []), ...innerEffects(progress)];
    });
    return [...(this.reply.serverToolCalls?.flatMap(serverEffects) ?? []), ...called];
  }

  /** The results so far, in call order, with our notes below them. */
  results(rejected: readonly RejectedWrite[] = []): ToolMessage[] {
    const messages: ToolMessage[] = [];
    this.calls.forEach((progress, index) => {
      const { hosted, result, decision, inner, note } = progress;
      if (hosted || !result) return;
      const edit = editOf(decision);
      if (!edit && !inner && !note && rejected.length === 0) return void messages.push(result.message);
      const notes = [
        edit ? FEEDBACK.edited(edit) : note,
        innerEffectsNote(innerEffects(progress)),
        ...new Set(rejected.filter((write) => write.index === index).map(rejectionNote)),
      ];
      messages.push(frozenResult({ ...withNotes(result.message, notes) }));
    });
    return messages;
  }

  /** The whole text of the results that are returned directly. */
  directOutput(): string {
    return this.calls.flatMap(({ result }) => (result?.direct ? textOf(result.message.content) : [])).join('\n');
  }

  /** The reply, with our answers to the provider's approval requests. */
  answeredReply(): AssistantMessage {
    if (!this.reply.approvalRequests) return this.reply;
    const approvalRequests = this.calls
      .filter(({ hosted }) => hosted)
      .map(({ call, result }) => {
        const approve = result?.message.status === 'success';
        return { ...call, decision: approve ? { approve } : { approve, reason: String(result?.message.content) } };
      });
    return frozenCopy({ ...this.reply, approvalRequests });
  }

  /** Equal for two rounds that made the same calls. Absent unless every call failed. */
  failureSignature(): string | undefined {
    if (this.calls.some(({ result }) => result?.message.status !== 'error')) return undefined;
    const calls = this.calls.map(({ call }) => fingerprint([call.name, call.args, call.problem ?? null]));
    return calls.sort().join('\n');
  }
}

export function progressOf(call: ToolCall, hosted: boolean): CallProgress {
  return {
    call,
    hosted,
    attempts: 0,
    waiting: undefined,
    started: false,
    mayHaveEffect: false,
    note: undefined,
    result: undefined,
  };
}

/** Whoever is handed an external call may run it at once. */
export function handOver(progress: CallProgress): void {
  if (progress.waiting?.kind === 'external') progress.mayHaveEffect = !progress.waiting.readOnly;
}

/** A copy, since approvers edit the arguments that they are given. */
export function pendingCall({
  id,
  within,
  progress: { call, waiting },
}: Pick<FoundCall, 'id' | 'within' | 'progress'>): PendingCall | undefined {
  if (!waiting || waiting.kind === 'inner') return undefined;
  const pending = { id, name: call.name, args: JSON.parse(JSON.stringify(waiting.args)), kind: waiting.kind };
  return within === undefined ? pending : { ...pending, within };
}

export function innerEffects({ inner = [] }: CallProgress): Effect[] {
  return inner.flatMap((round) => round.effects());
}

/** Takes over a message that nobody else holds. Its artifact is the application's own object, and is left as it is. */
export function frozenResult(message: ToolMessage): ToolMessage {
  if (typeof message.content !== 'string') message.content = frozenCopy(message.content);
  return Object.freeze(message);
}

/** The arguments of a settled reply's calls are JSON of a bounded depth, so they need no search for circles. */
export function frozenReply(message: AssistantMessage): AssistantMessage {
  const { toolCalls } = message;
  if (!toolCalls || Object.keys(message).length > 3) return frozenCopy(message);
  return Object.freeze({ role: 'assistant', content: message.content, toolCalls: frozenJson(toolCalls) });
}
