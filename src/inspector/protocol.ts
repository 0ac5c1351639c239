import type {
  Content,
  JsonSchema,
  PendingCall,
  Problem,
  StopReason,
  ThreadStatus,
  ToolDefinition,
  Usage,
} from '../index';

export type Fields = Record<string, unknown>;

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
  /** What is wrong with which field of a form. */
  problems?: readonly Problem[];
}

/** A difference between two values, each as JSON text. A side is absent where there was no value. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
}

export type CallStatus =
  | 'running'
  | PendingCall['kind']
  /** Calls inside it wait. */
  | 'paused'
  | 'success'
  /** The tool's own error result, or an error that a policy handled. */
  | 'error'
  /** An error that no policy handled. */
  | 'threw'
  | 'invalid'
  | 'unauthorized'
  | 'denied'
  | 'notRun'
  | 'timedOut'
  | 'cancelled'
  | 'interrupted'
  | 'crashed'
  | 'unknown';

/** A call, in a timeline or in a thread. */
export interface CallView {
  kind: 'tool';
  /** That of a call inside another is the other's, a slash and its own. */
  callId: string;
  name: string;
  /** As they were written, or as a person edited them. */
  args: string;
  status: CallStatus;
  /** What else is worth knowing at a glance, such as "direct answer". */
  marks: string[];
  /** How many calls it is inside. */
  depth: number;
  decision?: { approve: boolean; by?: string };
  /** What a person or a middleware changed. */
  edits: Change[];
  result?: Content;
}

export interface WaitingCall extends PendingCall {
  /** Of its arguments or, if it is external, of its result. Absent for a call that the provider runs. */
  schema?: JsonSchema;
}

/** What a person says to a call that waits. `args` is JSON text, and so is `result`: `{ "result": … }`. */
export type Verdict =
  | { kind: 'approve'; args?: string }
  | { kind: 'deny'; reason: string }
  | { kind: 'answer'; result: string }
  | { kind: 'fail'; reason: string };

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
  status: 'running' | 'success' | 'failed' | 'retried' | 'cancelled' | 'length' | 'refusal';
  marks: string[];
  /** The JSON text of the request's messages, without the first `repeated`, which the request before it had too. */
  messages: string;
  repeated: number;
  tools: string;
  /** Why each request to the provider that failed did so. */
  failures: string[];
  text: string;
  reasoning: string;
  /** The JSON text of the reply's calls, sources and other fields. */
  extras?: string;
  usage?: Partial<Usage>;
}

export interface ToolStep extends Timed, CallView {
  repairs: Change[];
  problems: Problem[];
  /** What the method got. */
  received?: string;
  progress: string[];
  /** An estimate for the result. */
  tokens?: number;
  artifact?: string;
}

export interface StateStep extends Timed {
  kind: 'state';
  changes: Change[];
}

export interface WithheldStep extends Timed {
  kind: 'withheld';
  reason: 'length' | 'refused';
  count: number;
}

export type Step = ModelStep | ToolStep | StateStep | WithheldStep;

export interface Run {
  id: string;
  title: string;
  /** Absent for a call from a form. */
  threadId?: string;
  startedAt: number;
  ms?: number;
  status: 'running' | StopReason | 'failed' | 'cancelled';
  error?: Failure;
  /** The call from a form that waits for a decision. A thread keeps its own. */
  pending?: WaitingCall;
  steps: Step[];
  /** How many steps came after the limit. */
  omitted: number;
}

/** The ids of a scope's runs, and those that changed, each with the steps that changed. */
export interface RunChanges {
  version: number;
  ids: string[];
  runs: Run[];
}

/** `'crashed'` is a thread that says that it is running, though no process holds it. */
export type ThreadState = ThreadStatus | 'crashed';

interface ThreadRow {
  id: string;
  title?: string;
  status: ThreadState;
  updatedAt: number;
}

export type ThreadItem =
  | CallView
  | { kind: 'user'; content: Content; marks: string[] }
  | { kind: 'model'; text: string; reasoning?: string; marks: string[] }
  /** What toolwright, or an imported history, told the model. */
  | { kind: 'note'; title: string; text: string };

export interface ThreadView {
  status: ThreadState;
  items: ThreadItem[];
  /** How many messages come before these. */
  earlier: number;
  pending: WaitingCall[];
  state: string;
}

export interface ThreadChanges {
  version: string;
  /** Absent if the page has this version, and `null` if there is no such thread. */
  view?: ThreadView | null;
  /** The reply so far, of a run that the page started. */
  told?: { text: string; reasoning: string };
}

/** How it stands with the module's code. */
export interface Source {
  /** Changes when the tools do. Absent while no module is loaded. */
  version?: string;
  /** The source has changed, and is loaded once the runs under way have ended. */
  isReloading?: boolean;
  error?: Failure;
}

/** What the page can ask: each is a POST of JSON to `/api/<name>`. A context reaches its own scope alone. */
export interface Api {
  source(request: object): Promise<Source>;
  /** Loads the module again. */
  reload(request: object): Promise<Source>;
  overview(request: object): Promise<{ tools: ToolView[]; model?: string; context: Fields }>;
  /** It fails if the context is not valid. `broken` are the tools whose guards threw. */
  admit(request: { context: Fields }): Promise<{ scope: string; enabled: string[]; broken: Failure[] }>;
  /** Starts a run, and gives its id. `args` is text, as a model would write it. If `isExact`, no value may get lost. */
  call(request: { name: string; args: string; isExact: boolean; context: Fields }): Promise<string>;
  decide(request: { runId: string; verdict: Verdict; context: Fields }): Promise<string>;
  stop(request: { runId: string; context: Fields }): Promise<null>;
  /** Waits until something has changed since that version. */
  changes(request: { since: number; context: Fields }): Promise<RunChanges>;
  /** `seen` are the ids of the waiting calls that the page shows. A message closes those, and no others. */
  send(request: { threadId: string; text: string; seen: string[]; context: Fields }): Promise<string>;
  answer(request: { threadId: string; callId: string; verdict: Verdict; context: Fields }): Promise<string>;
  resume(request: { threadId: string; context: Fields }): Promise<string>;
  cancel(request: { threadId: string; context: Fields }): Promise<null>;
  threads(request: {
    query: string;
    onlyWaiting: boolean;
    limit: number;
    context: Fields;
  }): Promise<{ rows: ThreadRow[]; more: boolean }>;
  thread(request: { threadId: string; version: string; limit: number; context: Fields }): Promise<ThreadChanges>;
}
