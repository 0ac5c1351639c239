import type { Content, Decision, StopReason, UserMessage } from '../index';
import type { ExternalResult } from '../messages/approval';
import type { Outbox } from '../http/outbox';

/** What a request asks for. It is all that is taken from a browser. */
export type Action =
  | { type: 'send'; messageId: string; content: Content; isEdit: boolean }
  /** `content` reads the message, for a thread that never got it. `targetId` is the message that was pointed at. */
  | { type: 'regenerate'; messageId: string; content(): Content; targetId?: string }
  | { type: 'answer'; replyId: unknown; decisions: Map<string, Decision>; results: Map<string, ExternalResult> };

/** As much of a call as one user may see. A call that waits for somebody else is `running`. */
export interface CallView {
  id: string;
  name: string;
  input: object;
  status: 'running' | 'approval' | 'external' | 'success' | 'error' | 'unknown' | 'denied';
  output: unknown;
  decision?: { approved: boolean; reason?: string };
}

/** As much of one reply of the model as one user may see. */
export interface StepView {
  reasoning: string;
  text: string;
  sources: { url: string; title?: string }[];
  calls: CallView[];
}

/** All that followed a user's message. */
export interface ReplyView {
  id: string;
  isRegenerated: boolean;
  steps: StepView[];
}

/** Writes one reply, from its first step on, and leaves out what the browser has already. */
export interface ReplyWriter {
  delta(type: 'text' | 'reasoning', text: string): void;
  arguments(call: { id: string; name: string }, text: string): void;
  progress(callId: string, data: unknown): void;
  /** The step under way, or the answer that has just ended, does not count. */
  takeBack(): void;
  /** Completes the step under way. */
  step(step: StepView): void;
  call(call: CallView): void;
  /** Brings the browser up to these steps. A step under way that is not among them is taken back. */
  catchUp(steps: StepView[]): void;
  end(reason: StopReason | 'cancelled' | 'failed'): void;
}

/** Starts a response for the reply with this id. */
export type OpenWriter = (outbox: Outbox, replyId: string) => ReplyWriter;

/** A front end's protocol. It only reads and writes: what a user may do and see is decided before it is asked. */
export interface ChatFormat {
  readonly headers: Record<string, string>;
  read(body: unknown): { threadId: string; action: Action; openWriter: OpenWriter };
  /** For a browser that holds nothing of the reply. */
  openWriter: OpenWriter;
  message(message: UserMessage | ReplyView): object;
}
