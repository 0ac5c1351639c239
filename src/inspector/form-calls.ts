import { ToolInputError } from '../index';
import type { Decision, StateFields, ToolRegistry } from '../index';
import { editOf } from '../messages/approval';
import { newCallId } from '../messages/call-ids';
import { toToolCall } from '../messages/tool-call';
import { applyUpdates, initialState } from '../runtime/state';
import { Standalone } from '../tools/standalone';
import type { Fields, Verdict } from './protocol';
import { Refusal } from './refusal';
import type { Ending, Recording } from './runs/recording';
import type { RunLog } from './runs/run-log';
import { Timeline, withTimeline } from './runs/timeline';
import { decisionOf, notWaiting, refuseLosses } from './verdicts';

interface Asker {
  context: Fields;
  scope: readonly string[];
}

/** Runs single calls. One that needs approval pauses its run, which goes on in its first context. */
export class FormCalls {
  constructor(
    private readonly tools: ToolRegistry,
    private readonly settings: { fields: StateFields; maxResultChars: number },
    private readonly log: RunLog,
  ) {}

  async call({
    name,
    args,
    isExact,
    context,
    scope,
  }: Asker & { name: string; args: string; isExact: boolean }): Promise<string> {
    const tool = this.tools.lookup.find(name);
    if (!tool) throw new Refusal(404, 'There is no such tool.');
    if (isExact) {
      // Invalid arguments go on, for the feedback that a model would get.
      await refuseLosses(tool, args, context).catch(
        (error) => error instanceof ToolInputError || Promise.reject(error),
      );
    }
    const form = { call: { id: newCallId(), name, args }, context };
    return this.log.start({ title: name, scope, form }, (recording) => this.run(recording));
  }

  async decide({ runId, verdict, scope }: Asker & { runId: string; verdict: Verdict }): Promise<string> {
    const paused = this.log.find(runId, scope);
    if (!paused?.run.pending) throw notWaiting();
    const { call, context } = paused.origin.form!;
    const decision = await decisionOf(verdict, this.tools.lookup.find(call.name), context);
    // Another decision may have come in during the check.
    if (!paused.run.pending) throw notWaiting();
    return this.log.goOn(paused, (recording) => this.run(recording, decision));
  }

  private async run(recording: Recording, decision?: Decision): Promise<Ending> {
    const { tools } = this;
    const { fields, maxResultChars } = this.settings;
    const { signal, origin, run } = recording;
    const { call: written, context } = origin.form!;
    const { pending } = run;
    recording.amend({ pending: undefined });
    const call = toToolCall(written);
    let state = initialState(fields);
    const timeline = new Timeline(recording, {
      tools,
      context,
      maxResultChars,
      waiting: pending ? [pending] : [],
      decisions: new Map(decision && [[call.id, decision]]),
      state,
      readState: async () => state,
    });
    if (!pending) timeline.calls.noteText(call.id, written.args);
    const settings = { ...tools.settings, middleware: withTimeline(tools.settings.middleware) };
    const route = await Standalone.open(tools.lookup, settings, {
      context,
      state,
      signal,
      callbacks: [timeline.notice],
    });

    return timeline.watch(async () => {
      const approval = decision && { decision, shown: editOf(decision) ?? pending!.args };
      const outcome = await route.attempt(call, { canWait: true, approval });
      if (outcome.kind === 'stopped' || outcome.kind === 'failed') throw outcome.error;
      if (outcome.kind === 'waiting') {
        const kind = outcome.for === 'approval' ? 'approval' : 'external';
        const waiting = { id: call.id, name: call.name, args: outcome.args!, kind } as const;
        timeline.notice({ type: 'waiting', call: waiting });
        const schema = tools.get(call.name).parameters;
        return { status: kind, pending: kind === 'approval' ? { ...waiting, schema } : undefined };
      }
      const applied = applyUpdates(fields, state, [outcome.update]);
      if (applied.rejected.length > 0) throw applied.cause;
      state = applied.state;
      if (outcome.message.status === 'error' && decision?.approve !== false) return { status: 'failed' };
      return { status: outcome.direct ? 'direct' : 'answer' };
    });
  }
}
