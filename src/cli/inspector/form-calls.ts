import type { AgentEvent, Decision, StateFields, ToolCall, ToolRegistry } from '../../index';
import { newCallId } from '../../messages/call-ids';
import { toToolCall } from '../../messages/tool-call';
import { applyUpdates, initialState } from '../../runtime/state';
import { Standalone } from '../../tools/standalone';
import { checkDecision, titleOf } from './decisions';
import type { Ending, Recording } from './recording';
import { Refusal } from './refusal';
import type { RunLog } from './run-log';
import { Timeline, withTimeline } from './timeline';

interface FormCall {
  call: ToolCall;
  context: object;
  decision?: Decision;
}

/** Runs single calls. One that needs approval ends its run, and a decision starts another with the same context. */
export class FormCalls {
  private readonly waiting = new WeakMap<Recording, FormCall>();

  constructor(
    private readonly tools: ToolRegistry,
    private readonly fields: StateFields,
    private readonly log: RunLog,
  ) {}

  async enabled(context: object): Promise<string[]> {
    const definitions = await this.tools.enabledDefinitions({ context, state: initialState(this.fields) });
    return definitions.map(({ name }) => name);
  }

  call({ name, args, context }: { name: string; args: string; context: object }): string {
    if (!this.tools.has(name)) throw new Refusal(404, 'There is no such tool.');
    const call = toToolCall({ id: newCallId(), name, args });
    return this.log.start({ title: name }, (recording) => this.run(recording, { call, context }));
  }

  async decide({ runId, decision }: { runId: string; decision: Decision }): Promise<string> {
    const paused = this.log.find(runId);
    const [pending, waiting] = [paused?.run.pending, paused && this.waiting.get(paused)];
    if (pending && waiting) await checkDecision(decision, pending, { tools: this.tools, context: waiting.context });
    // Another decision may have come in during the check.
    if (!paused?.run.pending || !waiting) throw new Refusal(409, 'That call does not wait for a decision.');

    const title = titleOf(decision, paused.run.pending);
    const id = this.log.start({ title }, (recording) => this.run(recording, { ...waiting, decision }));
    this.waiting.delete(paused);
    paused.amend({ status: 'finished', pending: undefined });
    return id;
  }

  private async run(recording: Recording, { call, context, decision }: FormCall): Promise<Ending> {
    const { tools, fields } = this;
    let state = initialState(fields);
    const decisions = decision ? { [call.id]: decision } : {};
    const readState = async (): Promise<object> => state;
    const timeline = new Timeline(recording, { tools, context, decisions, decided: [call], state, readState });
    const callbacks = [(event: AgentEvent): void => timeline.notice(event)];
    const settings = { ...tools.settings, middleware: withTimeline(tools.settings.middleware) };
    const route = await Standalone.open(tools.lookup, settings, {
      context,
      state,
      callbacks,
      signal: recording.signal,
    });

    return timeline.watch(async () => {
      const outcome = await route.attempt(call, { canWait: true, decision });
      if (outcome.kind === 'stopped' || outcome.kind === 'failed') throw outcome.error;
      if (outcome.kind === 'waiting') {
        if (outcome.for !== 'approval') throw new Refusal(409, 'Somebody else answers this tool. Try it in the chat.');
        this.waiting.set(recording, { call, context });
        const pending = { id: call.id, name: call.name, args: outcome.args!, kind: outcome.for };
        return { status: 'approval', stopReason: 'approval', pending };
      }
      const { message, update } = outcome;
      const applied = applyUpdates(fields, state, [update]);
      if (applied.rejected.length > 0) throw applied.cause;
      state = applied.state;
      return { status: message.status === 'error' && decision?.approve !== false ? 'failed' : 'finished' };
    });
  }
}
