import type { Outbox } from '../../http/outbox';
import type { CallView, ReplyWriter, StepView } from '../format';
import { partId, sourceParts, toolPart, withoutDecision } from './parts';
import type { ToolPart } from './parts';

type Kind = 'text' | 'reasoning';
type Ending = Parameters<ReplyWriter['end']>[0];

/** Version 6 cannot remove a part, so one that is taken back gets this mark, and a note for pages that show it. */
const DISCARDED = { toolwright: { discarded: true } };
const DISCARDED_NOTE = '\n\n(This text was withdrawn.)\n\n';

const FINISH_REASONS: Partial<Record<Ending, string>> = {
  approval: 'tool-calls',
  external: 'tool-calls',
  length: 'length',
  refusal: 'content-filter',
};

/** What has been sent of the step under way. */
class LiveStep {
  text = '';
  reasoning = '';
  readonly open = new Set<Kind>();
  readonly callIds = new Set<string>();
  /** It is a whole answer. Its text stays open, since a correction may yet take it back. */
  isAnswer = false;
}

/** Writes a reply as chunks of the UI message stream, and keeps track of what the client has made of them. */
export class UiMessageWriter implements ReplyWriter {
  private readonly calls = new Map<string, { part: ToolPart; step: number }>();
  /** The number of steps that the client had before this response, and has now. */
  private readonly heldSteps: number = 0;
  private steps: number;
  /** The place of the step under way. */
  private at = 0;
  private live = new LiveStep();
  private hasStarted = false;

  constructor(
    private readonly outbox: Outbox,
    private readonly options: { messageId: string; clientVersion: number; held: Record<string, unknown>[] },
  ) {
    for (const part of options.held as unknown as ToolPart[]) {
      if (part.type === 'step-start') this.heldSteps++;
      else if (part.toolCallId) this.calls.set(part.toolCallId, { part, step: Math.max(0, this.heldSteps - 1) });
    }
    if (this.calls.size > 0) this.heldSteps ||= 1;
    this.steps = this.heldSteps;
  }

  delta(type: Kind, delta: string): void {
    if (!delta || !this.enterStep()) return;
    const { live } = this;
    const id = partId(type, this.at);
    if (!live.open.has(type)) {
      if (type === 'text') this.closePart('reasoning');
      live.open.add(type);
      this.send({ type: `${type}-start`, id });
    }
    live[type] += delta;
    this.send({ type: `${type}-delta`, id, delta });
  }

  arguments({ id: toolCallId, name: toolName }: { id: string; name: string }, inputTextDelta: string): void {
    if (!this.enterStep()) return;
    if (!this.live.callIds.has(toolCallId)) {
      this.live.callIds.add(toolCallId);
      this.send({ type: 'tool-input-start', toolCallId, toolName, providerExecuted: true });
    }
    if (inputTextDelta) this.send({ type: 'tool-input-delta', toolCallId, inputTextDelta });
  }

  progress(toolCallId: string, data: unknown): void {
    this.send({ type: 'data-progress', data: { toolCallId, data }, transient: true });
  }

  takeBack(): void {
    const { live } = this;
    if (this.options.clientVersion >= 7) {
      if (live.text || live.reasoning || live.callIds.size > 0) this.send({ type: 'reset-step' });
    } else {
      if (live.open.has('text')) this.send({ type: 'text-delta', id: partId('text', this.at), delta: DISCARDED_NOTE });
      for (const type of live.open) this.closePart(type, DISCARDED);
      for (const toolCallId of live.callIds) {
        this.send({
          type: 'tool-output-error',
          toolCallId,
          errorText: 'The call was withdrawn.',
          providerMetadata: DISCARDED,
        });
      }
    }
    this.live = new LiveStep();
  }

  step(step: StepView): void {
    if (this.enterStep()) {
      const { text, reasoning, callIds } = this.live;
      const ids = new Set(step.calls.map(({ id }) => id));
      const isKept =
        step.text.startsWith(text) && step.reasoning.startsWith(reasoning) && [...callIds].every((id) => ids.has(id));
      if (!isKept) this.takeBack();
      for (const type of ['reasoning', 'text'] as const) this.delta(type, step[type].slice(this.live[type].length));
      this.updateCalls(step, this.at);
      for (const source of sourceParts(step)) this.send(source);
    } else this.updateCalls(step, this.at);
    if (step.calls.length > 0) this.leaveStep();
    else this.live.isAnswer = true;
  }

  call(call: CallView): void {
    const known = this.calls.get(call.id);
    if (known) this.updateCall(call, known.step);
  }

  catchUp(steps: StepView[]): void {
    const ended = this.at + Number(this.live.isAnswer);
    steps.forEach((step, index) => (index < ended ? this.updateCalls(step, index) : this.step(step)));
    if (this.at >= steps.length) this.takeBack();
  }

  end(reason: Ending): void {
    this.leaveStep();
    if (this.steps > this.heldSteps) this.send({ type: 'finish-step' });
    // Not through `send`: a reply without a part would leave an empty message in the page.
    if (reason === 'failed') this.outbox.send({ type: 'error', errorText: 'The run failed.' });
    else if (reason === 'cancelled') this.outbox.send({ type: 'abort' });
    else this.outbox.send({ type: 'finish', finishReason: FINISH_REASONS[reason] ?? 'stop' });
    this.outbox.write('data: [DONE]\n\n');
  }

  /** Says whether the step under way is new to the client. */
  private enterStep(): boolean {
    if (this.live.isAnswer) this.leaveStep();
    if (this.at === this.steps) {
      if (this.steps++ > this.heldSteps) this.send({ type: 'finish-step' });
      this.send({ type: 'start-step' });
    }
    return this.at >= this.heldSteps;
  }

  private leaveStep(): void {
    for (const type of this.live.open) this.closePart(type);
    this.live = new LiveStep();
    this.at++;
  }

  private closePart(type: Kind, providerMetadata?: object): void {
    if (this.live.open.delete(type)) this.send({ type: `${type}-end`, id: partId(type, this.at), providerMetadata });
  }

  private updateCalls({ calls }: StepView, step: number): void {
    for (const call of calls) this.updateCall(call, step);
  }

  /** Sends the chunks that turn the client's part into the one that the history gives. */
  private updateCall(call: CallView, step: number): void {
    const part = toolPart(call);
    const { toolCallId, state, input, providerExecuted, output, errorText } = part;
    const old = this.calls.get(toolCallId)?.part;
    // A client looks for the part of an input in its last step only, and adds one there if it finds none.
    const isInLastStep = step === this.steps - 1;
    if (!old && !isInLastStep) return;
    this.calls.set(toolCallId, { part, step });
    const differs = (key: keyof ToolPart): boolean => JSON.stringify(old?.[key]) !== JSON.stringify(part[key]);

    let stateNow = old?.state;
    const sendInput = (): void => {
      if (isInLastStep)
        this.send({ type: 'tool-input-available', toolCallId, toolName: call.name, input, providerExecuted });
      stateNow = 'input-available';
    };
    if (differs('input')) sendInput();

    const knowsDecisions = this.options.clientVersion >= 7;
    const { approval } = knowsDecisions ? part : withoutDecision(part);
    const isAsked = state === 'approval-requested' && stateNow !== state;
    if (approval && (isAsked || !old?.approval || old.approval.approved !== part.approval?.approved)) {
      this.send({ type: 'tool-approval-request', approvalId: toolCallId, toolCallId });
      const { approved, reason } = approval;
      if (approved !== undefined)
        this.send({ type: 'tool-approval-response', approvalId: toolCallId, approved, reason });
      stateNow = 'approval-requested';
    }

    const isNews = stateNow !== state || (old && (['output', 'errorText', 'providerExecuted'] as const).some(differs));
    if (!isNews || state === 'approval-requested') return;
    if (state === 'input-available') sendInput();
    else if (state === 'output-denied') this.send({ type: 'tool-output-denied', toolCallId });
    else this.send({ type: `tool-${state}`, toolCallId, output, errorText, providerExecuted });
  }

  private send(chunk: object): void {
    if (!this.hasStarted) this.outbox.send({ type: 'start', messageId: this.options.messageId });
    this.hasStarted = true;
    this.outbox.send(chunk);
  }
}
