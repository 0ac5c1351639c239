import { withNote } from '../messages/content';
import type { AssistantMessage, Message, ToolCall, ToolMessage } from '../messages/message';
import type { FinishReason } from '../models/chat-model';
import type { Decision, PendingCall } from '../messages/approval';
import { frozenCopy } from '../json/frozen-copy';
import { rejectionNote } from '../runtime/state';
import type { RejectedWrite } from '../runtime/state';
import { withEditNote } from '../tools/feedback';
import type { EntryOf } from './records';

/** How far one call has come. */
export interface CallProgress {
  readonly call: ToolCall;
  /** The provider runs it, and only asks for our approval. */
  readonly hosted: boolean;
  /** The arguments that were put up for approval. */
  proposed?: Record<string, unknown>;
  decision?: Decision;
  started?: boolean;
  result?: EntryOf<'result'>;
}

/** One reply of the model, and what became of its calls. */
export class Round {
  readonly step: number;
  readonly reply: AssistantMessage;
  readonly finish: FinishReason;
  readonly calls: CallProgress[];
  unanswered: number;
  /** Its results are in the conversation, and its updates are in the state. */
  closed: boolean;
  /** The application has been told of its pending calls. */
  hasPaused = false;

  constructor({ step, message, finish }: EntryOf<'reply'>) {
    this.step = step;
    this.reply = frozenCopy(message);
    this.finish = finish;
    const { toolCalls = [], approvalRequests = [] } = this.reply;
    this.calls = [...toolCalls, ...approvalRequests].map((call, index) => ({
      call,
      hosted: index >= toolCalls.length,
    }));
    this.unanswered = this.calls.length;
    this.closed = this.unanswered === 0;
  }

  /** The places of the calls that can go on now. */
  runnable(): number[] {
    return this.calls.flatMap((progress, index) => (progress.result || isPending(progress) ? [] : index));
  }

  pending(): PendingCall[] {
    return this.calls
      .filter(isPending)
      .map(({ call, proposed }) => ({ id: call.id, name: call.name, args: proposed! }));
  }

  hasUpdates(): boolean {
    return this.calls.some(({ result }) => result?.update);
  }

  /** The results so far, in call order. */
  results(rejected: readonly RejectedWrite[] = []): Message[] {
    const messages = this.calls.map(({ hosted, result, decision }) => {
      if (hosted || !result) return undefined;
      return decision?.approve && decision.args
        ? frozenResult(withEditNote(result.message, decision.args))
        : result.message;
    });
    for (const write of rejected) {
      const message = messages[write.index];
      if (message)
        messages[write.index] = frozenResult({ ...message, content: withNote(message.content, rejectionNote(write)) });
    }
    return messages.filter((message) => message !== undefined);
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
    const calls = this.calls.map(({ call }) => JSON.stringify([call.name, call.args, call.problem], withSortedKeys));
    return calls.sort().join('\n');
  }
}

export function isPending({ proposed, decision, result }: CallProgress): boolean {
  return proposed !== undefined && !decision && !result;
}

/** The artifact is the application's own object, so it is neither copied nor frozen. */
export function frozenResult(message: ToolMessage): ToolMessage {
  return Object.freeze({ ...message, content: frozenCopy(message.content) });
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
