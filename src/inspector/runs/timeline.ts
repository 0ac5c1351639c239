import type { AgentEvent, Callback, Middleware, RegistryOptions, RunConfig } from '../../index';
import type { StateStep, WithheldStep } from '../protocol';
import { changesBetween } from '../show';
import { CallSteps } from './call-steps';
import type { CallSubject } from './call-steps';
import { ModelSteps } from './model-steps';
import type { Recording } from './recording';

interface Subject extends CallSubject {
  /** The state before the run, and the way to read it later. */
  state: object;
  readState(): Promise<object>;
}

const timelines = new WeakMap<Callback, Timeline>();

function timelineOf({ callbacks }: RunConfig): Timeline | undefined {
  return callbacks.map((callback) => timelines.get(callback)).find(Boolean);
}

/**
 * Puts the timeline on both sides of the application's middleware. The outer side sees a call as it was made,
 * and the inner side sees what reaches the model and the method.
 */
export function withTimeline(own: RegistryOptions['middleware'] = []): RegistryOptions['middleware'] {
  const outer: Middleware = {
    wrapToolCall: (request, next) => timelineOf(request.runtime.config)?.calls.call(request, next) ?? next(),
  };
  const inner: Middleware = {
    async wrapModelCall(request, next) {
      const timeline = timelineOf(request.config);
      await timeline?.noteState();
      return timeline?.models.call(request, next) ?? next();
    },
    wrapToolCall: (request, next) => timelineOf(request.runtime.config)?.calls.checks(request, next) ?? next(),
    wrapMethod: (request, next) => timelineOf(request.runtime.config)?.calls.method(request, next) ?? next(),
  };
  return [outer, ...own, inner];
}

/** Turns what happens in one run into the steps of its recording. The run needs `notice` among its callbacks. */
export class Timeline {
  readonly calls: CallSteps;
  readonly models: ModelSteps;
  private state: object;

  constructor(
    private readonly recording: Recording,
    private readonly subject: Subject,
  ) {
    this.calls = new CallSteps(recording, subject);
    this.models = new ModelSteps(recording);
    this.state = subject.state;
    timelines.set(this.notice, this);
  }

  readonly notice = (event: AgentEvent): void => {
    if (event.type !== 'withheld') return this.calls.notice(event);
    this.recording.add<WithheldStep>({ kind: 'withheld', reason: event.reason, count: event.indexes.length, ms: 0 });
  };

  async watch<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } finally {
      await this.noteState();
    }
  }

  async noteState(): Promise<void> {
    // Watching must not fail a run, or hide the error that did.
    const state = await this.subject.readState().catch(() => this.state);
    const changes = this.recording.keepChanges(changesBetween(this.state, state));
    this.state = state;
    if (changes.length > 0) this.recording.add<StateStep>({ kind: 'state', changes, ms: 0 });
  }
}
