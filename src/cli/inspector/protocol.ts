import type { Thread } from '../../index';
import type { Problem } from '../../errors';
import type { Content } from '../../messages/message';
import type { Usage } from '../../messages/usage';
import type { Decision, PendingCall } from '../../messages/approval';
import type { ThreadStatus } from '../../runtime/threads';
import type { ToolDefinition } from '../../messages/tool-definition';

type Fields = Record<string, unknown>;

export interface ToolView extends ToolDefinition {
  toolkit: string;
  /** An estimate of what the definition adds to each request. */
  tokens: number;
  traits: string[];
}

export interface Failure {
  message: string;
  /** With the stack, the causes and the error's own fields. */
  detail?: string;
}

/** A difference between two values, each as JSON text. A side is absent where there was no value. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
}

interface Timed {
  index: number;
  /** Milliseconds since the run started. */
  at: number;
  /** Absent while the step is under way. */
  ms?: number;
  error?: Failure;
}

export interface ModelStep extends Timed {
  kind: 'model';
  name: string;
  /** The JSON text of the request's messages, without the first `repeated`, which the request before it had too. */
  messages: string;
  repeated: number;
  tools: string;
  text: string;
  reasoning: string;
  /** The JSON text of the reply's calls, sources and other fields. */
  extras?: string;
  finish?: string;
  usage?: Partial<Usage>;
}

export interface ToolStep extends Timed {
  kind: 'tool';
  name: string;
  callId: string;
  args: string;
  /** What a person or a middleware changed. */
  edits: Change[];
  repairs: Change[];
  problems: Problem[];
  progress: string[];
  status: 'running' | 'approval' | 'success' | 'error' | 'denied' | 'cancelled';
  result?: Content;
  /** An estimate for the result. */
  tokens?: number;
  artifact?: string;
}

export interface StateStep extends Timed {
  kind: 'state';
  changes: Change[];
}

export type Step = ModelStep | ToolStep | StateStep;

export interface Run {
  id: string;
  title: string;
  /** Absent for a call from a form. `messages` is how many the thread had before the run. */
  thread?: { id: string; messages: number; input?: string };
  startedAt: number;
  ms?: number;
  status: ThreadStatus;
  stopReason?: string;
  error?: Failure;
  /** The call from a form that waits for a decision. A thread keeps its own. */
  pending?: PendingCall;
  steps: Step[];
  /** How many steps came after the limit. */
  omitted: number;
}

/** The ids of all runs that are kept, and those that changed, each with the steps that changed. */
export interface RunChanges {
  version: number;
  ids: string[];
  runs: Run[];
}

export interface ThreadRow {
  id: string;
  status: ThreadStatus;
  updatedAt: number;
}

/** What the page can ask: each is a POST of JSON to `/api/<name>`. */
export interface Api {
  overview(request: object): Promise<{ tools: ToolView[]; model?: string; context: Fields }>;
  /** The names of the tools that the context enables. It fails if the context is not valid. */
  enabled(request: { context: Fields }): Promise<string[]>;
  /** Starts a run, and gives its id. `args` is text, as a model would write it. */
  call(request: { name: string; args: string; context: Fields }): Promise<string>;
  decide(request: { runId: string; decision: Decision }): Promise<string>;
  send(request: { threadId: string; text: string; context: Fields }): Promise<string>;
  resume(request: { threadId: string; decisions: Record<string, Decision>; context: Fields }): Promise<string>;
  stop(request: { runId: string }): Promise<null>;
  threads(request: { offset: number; context: Fields }): Promise<{ rows: ThreadRow[]; more: boolean }>;
  thread(request: { threadId: string; context: Fields }): Promise<Thread | null>;
  /** Waits until something has changed since that version. */
  changes(request: { since: number }): Promise<RunChanges>;
}
