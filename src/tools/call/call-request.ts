import type { Decision } from '../../messages/approval';
import type { ToolCall } from '../../messages/message';
import type { Environment } from '../environment';
import type { ScannedTool } from '../scan/scanned-tool';

/** The tools that a call can reach. */
export interface ToolLookup {
  find(name: string): ScannedTool | undefined;
  /** The names to offer a model that asked for a tool that is not there. */
  offered(environment: Environment): Promise<string[]>;
}

/** A person's decision, with the arguments that were put before them. */
export interface Approval {
  decision: Decision;
  shown?: Record<string, unknown>;
  /** By path: the defaults that applied then, and that could not be written as arguments. */
  defaults?: Record<string, string>;
}

/** One call, with what its route knows about it. */
export interface CallRequest {
  call: ToolCall;
  tools: ToolLookup;
  environment: Environment;
  idempotencyKey(): string;
  /** The calls since the last user message that must not be repeated. */
  unknownCalls: readonly ToolCall[];
  /** The route can pause, and ask again later. */
  canWait: boolean;
  approval?: Approval;
  /** The route's own note of where the call stands. The pipeline does not read it. */
  origin?: unknown;
}
