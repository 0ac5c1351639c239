import type { ToolCall, ToolMessage } from '../messages/message';
import type { Decision, PendingCall } from '../messages/approval';
import type { StateValues } from '../runtime/state';
import type { Environment } from './environment';
import type { ScannedTool } from './scan/scanned-tool';

/** The tools that a call can reach. */
export interface ToolLookup {
  find(name: string): ScannedTool | undefined;
  /** The names to offer a model that asked for a tool that is not there. */
  offered(environment: Environment): Promise<string[]>;
}

/** One call, with what its route knows about it. */
export interface CallSite {
  call: ToolCall;
  tools: ToolLookup;
  environment: Environment;
  idempotencyKey: string;
  /** The calls since the last user message whose outcome is unknown. */
  unknownCalls: readonly ToolCall[];
  decision?: Decision;
  /** The arguments that a person saw and approved. They run, whatever middleware would make of the call now. */
  approvedArgs?: Record<string, unknown>;
  /** Hears what the caller's `approve` said, before the method starts. If it fails, the call gets no result. */
  onDecision?(call: PendingCall, decision: Decision): Promise<unknown>;
  /** The route can wait for a decision. */
  canPause?: boolean;
  /** Runs right before each attempt. If it fails, the method does not start and the call gets no result. */
  beforeMethod?(): Promise<void> | void;
}

export interface CallOutcome {
  message: ToolMessage;
  /** Set instead of a result when the call waits for approval. */
  pending?: PendingCall;
  /** What `invoke` gives back: the method's own value, or the text of a handled error. */
  returned?: { value: unknown };
  update?: StateValues;
  direct?: boolean;
  /** The arguments that a person put in place of the model's. The model must be told. */
  edit?: Record<string, unknown>;
  /** An error that no policy handled. The route throws it once the round is over. */
  failure?: { error: unknown };
}

/** Carries a failure of `onDecision` or `beforeMethod` past the error policies, which are for the tool's own errors. */
export class Interrupted extends Error {
  constructor(override readonly cause: unknown) {
    super('The call was interrupted before its method started.');
  }
}

export function interrupt(error: unknown): never {
  throw new Interrupted(error);
}
