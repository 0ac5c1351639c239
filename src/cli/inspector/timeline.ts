import { AsyncLocalStorage } from 'node:async_hooks';
import { estimateTokens } from '../../messages/estimate-tokens';
import { textOf, ToolInputError } from '../../index';
import type {
  AgentEvent,
  Decision,
  Message,
  Middleware,
  ModelCallRequest,
  ModelDelta,
  ModelReply,
  RegistryOptions,
  ToolCall,
  ToolCallRequest,
  ToolCallResult,
  ToolRegistry,
} from '../../index';
import { excerpt } from '../../json/excerpt';
import type { ModelStep, StateStep, ToolStep } from './protocol';
import { shortened } from './recording';
import type { Recording } from './recording';
import { changesBetween, modelName, shown } from './show';

const MAX_PROGRESS_EVENTS = 20;
const MAX_PROGRESS_CHARS = 500;
const SAMPLE_CHARS = 100_000;

type Next<Request, Result> = (request: Request) => Promise<Result>;

interface Subject {
  tools: ToolRegistry;
  context: object;
  decisions: Record<string, Decision>;
  /** The calls that are decided on, as they were first made. Middleware sees them only after a person's edit. */
  decided: readonly ToolCall[];
  /** The state before the run, and the way to read it later. */
  state: object;
  readState(): Promise<object>;
}

const current = new AsyncLocalStorage<Timeline>();

/**
 * Puts the timeline on both sides of the application's middleware. The outer side sees a call's final result,
 * and the inner side sees what reaches the model and the tool.
 */
export function withTimeline(own: RegistryOptions['middleware'] = []): RegistryOptions['middleware'] {
  const outer: Middleware = { wrapToolCall: (request, next) => current.getStore()!.toolCall(request, next) };
  const inner: Middleware = {
    wrapModelCall: (request, next) => current.getStore()!.modelCall(request, next),
    wrapToolCall: (request, next) => current.getStore()!.toolArguments(request, next),
  };
  return [outer, ...own, inner];
}

/** Turns what happens in one run into the steps of its recording. */
export class Timeline {
  private readonly calls = new Map<string, { call: ToolCall; step: ToolStep }>();
  private lastMessages: readonly Message[] = [];
  private state: object;

  constructor(
    private readonly recording: Recording,
    private readonly subject: Subject,
  ) {
    this.state = subject.state;
  }

  /** Records the calls that `work` makes through `withTimeline`. */
  async watch<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await current.run(this, work);
    } finally {
      await this.noteState();
    }
  }

  notice(event: AgentEvent): void {
    if (event.type === 'tool_result') this.noteResult(event.message);
    const step = event.type === 'progress' && this.calls.get(event.toolCallId)?.step;
    if (!step) return;
    const text = shortened(typeof event.data === 'string' ? event.data : shown(event.data), MAX_PROGRESS_CHARS);
    this.recording.update(step, { progress: [...step.progress, text].slice(-MAX_PROGRESS_EVENTS) });
  }

  async modelCall(request: ModelCallRequest, next: Next<ModelCallRequest, ModelReply>): Promise<ModelReply> {
    await this.noteState();
    const { recording, lastMessages } = this;
    const { messages, tools = [], onDelta } = request;
    let repeated = 0;
    while (repeated < messages.length && isSame(messages[repeated], lastMessages[repeated])) repeated++;
    this.lastMessages = messages;
    const step = recording.add<ModelStep>({
      kind: 'model',
      name: modelName(request.model),
      messages: recording.keep(shown(messages.slice(repeated).map((message) => ({ ...message, artifact: undefined })))),
      repeated,
      tools: recording.keep(tools.map(({ name }) => name).join(', ')),
      text: '',
      reasoning: '',
    });
    const watchDelta = (delta: ModelDelta): void | Promise<void> => {
      if (delta.type === 'reset') recording.update(step, { text: '', reasoning: '' });
      else if (delta.type !== 'arguments' && recording.hasRoom)
        recording.update(step, { [delta.type]: step[delta.type] + recording.keep(delta.text) });
      return onDelta!(delta);
    };

    const reply = await this.timed(step, () => next({ ...request, onDelta: onDelta && watchDelta }));
    const { role: _role, content, reasoning, ...extras } = reply?.message ?? {};
    recording.update(step, {
      text: recording.keep(content ?? ''),
      reasoning: recording.keep(reasoning ?? ''),
      extras: Object.keys(extras).length > 0 ? recording.keep(shown(extras)) : undefined,
      finish: reply?.finish,
      usage: reply?.usage,
    });
    return reply;
  }

  async toolCall(request: ToolCallRequest, next: Next<ToolCallRequest, ToolCallResult>): Promise<ToolCallResult> {
    const { recording } = this;
    const decision = this.decisionOn(request.call.id);
    const isEdited = decision?.approve && decision.args;
    const call = (isEdited && this.subject.decided.find(({ id }) => id === request.call.id)) || request.call;
    const step = recording.add<ToolStep>({
      kind: 'tool',
      name: excerpt(call.name, 80),
      callId: call.id,
      args: recording.keep(shown(call.args)),
      edits: [],
      repairs: [],
      problems: [],
      progress: [],
      status: 'running',
    });
    this.calls.set(call.id, { call, step });
    const result = await this.timed(step, () => next(request));
    if (result?.pending) recording.update(step, { status: 'approval' });
    return result;
  }

  /** The pipeline does not tell what it repaired, so the arguments are validated here once more. */
  async toolArguments(request: ToolCallRequest, next: Next<ToolCallRequest, ToolCallResult>): Promise<ToolCallResult> {
    const { recording, subject } = this;
    const { id, name, args, problem } = request.call;
    const [original, decision] = [this.calls.get(id), this.decisionOn(id)];
    if (original && subject.tools.has(name) && problem === undefined && decision?.approve !== false) {
      recording.update(original.step, { edits: recording.keepChanges(changesBetween(original.call.args, args)) });
      try {
        const repaired = await subject.tools.get(name).validate(args, { context: subject.context });
        recording.update(original.step, { repairs: recording.keepChanges(changesBetween(args, repaired)) });
      } catch (error) {
        // The pipeline meets any other error again, and reports it.
        if (error instanceof ToolInputError) recording.update(original.step, { problems: error.problems.slice(0, 50) });
      }
    }
    return next(request);
  }

  private async timed<Result>(step: ModelStep | ToolStep, work: () => Promise<Result>): Promise<Result> {
    const { recording } = this;
    try {
      return await work();
    } catch (error) {
      if (!recording.signal.aborted) recording.update(step, { error: recording.keepFailure(error) });
      throw error;
    } finally {
      recording.update(step, { ms: recording.now() - step.at });
    }
  }

  private noteResult({ toolCallId, content, status, artifact }: ToolCallResult): void {
    const { recording } = this;
    const step = this.calls.get(toolCallId)?.step;
    if (!step) return;
    recording.update(step, {
      status: this.decisionOn(toolCallId)?.approve === false ? 'denied' : status,
      result: recording.keepContent(content),
      tokens: tokensOf(textOf(content)),
      artifact: artifact === undefined ? undefined : recording.keep(shown(artifact)),
    });
  }

  private async noteState(): Promise<void> {
    if (this.calls.size === 0) return;
    // Watching must not fail a run, or hide the error that did.
    const state = await this.subject.readState().catch(() => this.state);
    const changes = this.recording.keepChanges(changesBetween(this.state, state));
    this.state = state;
    if (changes.length > 0) this.recording.add<StateStep>({ kind: 'state', changes, ms: 0 });
  }

  private decisionOn(callId: string): Decision | undefined {
    const { decisions } = this.subject;
    return Object.hasOwn(decisions, callId) ? decisions[callId] : undefined;
  }
}

function isSame(message: Message, other: Message | undefined): boolean {
  return message === other || shown(message) === shown(other);
}

/** A long text is judged by its start, so that counting does not hold up the run. */
function tokensOf(text: string): number {
  return Math.round(estimateTokens(text.slice(0, SAMPLE_CHARS)) * Math.max(1, text.length / SAMPLE_CHARS));
}
