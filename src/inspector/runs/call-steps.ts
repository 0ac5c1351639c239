import { textOf, ToolInputError } from '../../index';
import type {
  AgentEvent,
  Decision,
  MethodRequest,
  ToolCall,
  ToolCallRequest,
  ToolCallResult,
  ToolMessage,
  ToolRegistry,
  ToolRuntime,
} from '../../index';
import { excerpt } from '../../json/excerpt';
import { editOf } from '../../messages/approval';
import { estimateTokens } from '../../messages/estimate-tokens';
import { argumentsOf, cutMarks, decisionViewOf, statusOf } from '../call-status';
import type { ToolStep } from '../protocol';
import { changesBetween, shown } from '../show';
import { shortened } from './recording';
import type { Recording } from './recording';

const MAX_PROGRESS_EVENTS = 20;
const MAX_PROGRESS_CHARS = 500;
const SAMPLE_CHARS = 100_000;

export interface CallSubject {
  tools: ToolRegistry;
  context: object;
  /** The calls that an earlier run left open, with the arguments that a person was shown. */
  waiting: readonly ToolCall[];
  decisions: ReadonlyMap<string, Decision>;
  maxResultChars: number;
}

interface Watched {
  call: ToolCall;
  step: ToolStep;
  attempts: number;
}

/** Records a run's calls. Events tell of every call. Middleware tells more of all but those of a sub-agent. */
export class CallSteps {
  private readonly byId = new Map<string, Watched>();
  private readonly byKey = new Map<string, Watched>();
  /** The arguments as they were written. */
  private readonly texts = new Map<string, string>();

  constructor(
    private readonly recording: Recording,
    private readonly subject: CallSubject,
  ) {}

  noteText(id: string, text: string): void {
    this.texts.set(id, (this.texts.get(id) ?? '') + text);
  }

  notice(event: AgentEvent): void {
    const { recording } = this;
    if (event.type === 'arguments') this.noteText(event.id, event.text);
    else if (event.type === 'reset') this.texts.clear();
    else if (event.type === 'tool_call') this.watched(event.call);
    else if (event.type === 'tool_result') this.noteResult(event.message);
    else if (event.type === 'waiting') this.finish(this.watched(event.call).step, { status: event.call.kind });
    else if (event.type === 'progress') {
      const step = this.byId.get(event.toolCallId)?.step;
      const text = shortened(typeof event.data === 'string' ? event.data : shown(event.data), MAX_PROGRESS_CHARS);
      if (step) recording.update(step, { progress: [...step.progress, text].slice(-MAX_PROGRESS_EVENTS) });
    }
  }

  call({ call, runtime }: ToolCallRequest, next: () => Promise<ToolCallResult>): Promise<ToolCallResult> {
    const { recording } = this;
    // Middleware gets a script's calls under ids of their own. A call's key is that of the call round it, and a place.
    const outer = this.byKey.get(keyOf(runtime).replace(/-\d+-\d+$/, ''));
    const watched = this.watched(outer ? { ...call, id: `${outer.step.callId}/${call.id}` } : call);
    this.byKey.set(keyOf(runtime), watched);
    recording.update(watched.step, { at: recording.now() });
    return this.noteError(watched.step, runtime, next);
  }

  /** The pipeline does not tell what it repaired, so the arguments are validated here once more. */
  async checks({ call, runtime }: ToolCallRequest, next: () => Promise<ToolCallResult>): Promise<ToolCallResult> {
    const { recording, subject } = this;
    const { name, args, problem } = call;
    const { call: original, step } = this.byKey.get(keyOf(runtime))!;
    if (!subject.tools.has(name) || problem !== undefined || step.decision?.approve === false) return next();
    // Once a person has decided, what they saw is what runs.
    if (!step.decision) recording.update(step, { edits: recording.keepChanges(changesBetween(original.args, args)) });
    try {
      const repaired = await subject.tools.get(name).validate(args, { context: subject.context });
      const repairs = step.decision ? step.repairs : recording.keepChanges(changesBetween(args, repaired));
      recording.update(step, { repairs });
    } catch (error) {
      // The pipeline meets any other error again, and reports it.
      if (error instanceof ToolInputError) recording.update(step, { problems: error.problems.slice(0, 50) });
    }
    return next();
  }

  method({ args, runtime }: MethodRequest, next: () => Promise<unknown>): Promise<unknown> {
    const { recording } = this;
    const watched = this.byKey.get(keyOf(runtime))!;
    const marks = watched.attempts++ > 0 ? ['retried'] : [];
    recording.update(watched.step, { received: recording.keep(shown(args)), marks, error: undefined });
    return this.noteError(watched.step, runtime, next);
  }

  /** The call's step, which is added when the call is first met. */
  private watched(met: ToolCall): Watched {
    const { recording, subject } = this;
    const { id } = met;
    if (this.byId.has(id)) return this.byId.get(id)!;
    const call = subject.waiting.find((waiting) => waiting.id === id) ?? met;
    const decision = subject.decisions.get(id);
    const edit = editOf(decision);
    const outer = this.byId.get(id.replace(/\/[^/]*$/, ''));
    const fields: Pick<ToolStep, 'args' | 'status' | 'decision' | 'edits' | 'ms'> = {
      args: recording.keep(edit ? shown(edit) : this.texts.get(id) || argumentsOf(call)),
      status: 'running',
      decision: decisionViewOf(decision),
      edits: edit ? recording.keepChanges(changesBetween(call.args, edit)) : [],
      ms: undefined,
    };
    // A form's call that has waited goes on in its first step.
    let step = recording.run.steps.find((earlier): earlier is ToolStep => 'callId' in earlier && earlier.callId === id);
    if (step) recording.update(step, fields);
    step ??= recording.add<ToolStep>({
      ...fields,
      kind: 'tool',
      callId: id,
      name: excerpt(call.name, 80),
      depth: outer ? outer.step.depth + 1 : 0,
      marks: [],
      repairs: [],
      problems: [],
      progress: [],
    });
    const watched = { call, step, attempts: 0 };
    this.byId.set(id, watched);
    return watched;
  }

  private async noteError<Result>(
    step: ToolStep,
    { signal }: ToolRuntime,
    work: () => Promise<Result>,
  ): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      if (!signal.aborted) this.recording.update(step, { error: this.recording.keepFailure(error) });
      throw error;
    }
  }

  private noteResult(message: ToolMessage): void {
    const { recording, subject } = this;
    const { toolCallId: id, name, content, artifact } = message;
    const { call, step } = this.watched({ id, name, args: {} });
    const status = statusOf(message, call);
    this.finish(step, {
      status: status === 'interrupted' && recording.signal.aborted ? 'cancelled' : status,
      marks: [...step.marks, ...cutMarks(message, step.depth > 0 ? Infinity : subject.maxResultChars)],
      result: recording.keepContent(content),
      tokens: tokensOf(textOf(content)),
      artifact: artifact === undefined ? undefined : recording.keep(shown(artifact)),
    });
  }

  private finish(step: ToolStep, fields: Partial<ToolStep>): void {
    this.recording.update(step, { ...fields, ms: this.recording.now() - step.at });
  }
}

function keyOf({ idempotencyKey }: ToolRuntime): string {
  return idempotencyKey.replaceAll('.', '-');
}

/** A long text is judged by its start, so that counting does not hold up the run. */
function tokensOf(text: string): number {
  return Math.round(estimateTokens(text.slice(0, SAMPLE_CHARS)) * Math.max(1, text.length / SAMPLE_CHARS));
}
