import { NotPendingError } from '../index';
import type { AgentEvent, StopReason } from '../index';
import type { Outbox } from '../http/outbox';
import type { CallDetails } from '../messages/thread-details';
import { toJsonValue } from '../tools/results/to-json-value';
import type { ReplyWriter } from './format';
import { allSteps, callsOf } from './history';
import type { Plan } from './plans';
import { readThread } from './session';
import type { Session } from './session';

/** Carries out a plan, and tells the browser of it. A run goes on to its end when the browser leaves. */
export class Relay {
  private readonly calls = new Map<string, CallDetails>();
  /** The last event before `done` was the whole of an answer. */
  private hasAnswered = false;

  constructor(
    private readonly session: Session,
    private readonly plan: Plan,
    private readonly outbox: Outbox,
    private readonly writer: ReplyWriter,
  ) {}

  /** Never rejects. */
  async run(): Promise<void> {
    const { session, outbox, writer } = this;
    try {
      writer.end(
        await this.carryOut().then(
          (reason) => this.settle(reason),
          (error) => this.recover(error),
        ),
      );
    } catch (error) {
      session.report(error);
      writer.end('failed');
    }
    outbox.close();
  }

  private async carryOut(): Promise<StopReason | undefined> {
    const { session, plan, outbox, writer } = this;
    const { agent, threadId, context, viewer } = session;
    if (plan.follows) {
      const events = await agent.follow(threadId, { context, detailed: true, signal: outbox.gone });
      const reason = events ? await this.forward(events) : undefined;
      if (reason || !events) return reason;
      writer.takeBack();
    } else if (plan.run) {
      for (const call of plan.reply.steps.flatMap(({ calls }) => calls)) this.calls.set(call.id, call);
      writer.catchUp(await viewer.steps(plan.reply.steps));
    }
    return plan.run && this.forward(plan.run());
  }

  private async forward(events: AsyncIterable<AgentEvent<object>>): Promise<StopReason | undefined> {
    for await (const event of events) {
      if (event.type === 'done') return event.result.stopReason;
      const wait = this.outbox.isOpen && (this.tell(event) ?? this.outbox.room());
      if (wait) await wait;
    }
    return undefined;
  }

  private tell(event: AgentEvent<object>): Promise<void> | undefined {
    const { writer } = this;
    const { viewer, report } = this.session;
    this.hasAnswered = event.type === 'step_end' && !event.message.toolCalls;
    if (event.type === 'text' || (event.type === 'reasoning' && viewer.seesReasoning))
      writer.delta(event.type, event.text);
    else if (event.type === 'arguments') writer.arguments(event, viewer.seesArgumentsOf(event.name) ? event.text : '');
    else if (event.type === 'reset') writer.takeBack();
    else if (event.type === 'step_end' || event.type === 'tool_result' || event.type === 'progress') {
      return this.tellCalls(event).then(() => this.outbox.room(), report);
    }
    return undefined;
  }

  /** Who is asked is told only when the run has paused, since no answer can be taken before. */
  private async tellCalls(
    event: Extract<AgentEvent, { type: 'step_end' | 'tool_result' | 'progress' }>,
  ): Promise<void> {
    const { writer, calls } = this;
    const { viewer } = this.session;
    if (event.type === 'step_end') {
      const { message } = event;
      const stored = this.plan.reply.steps.filter(({ id }) => id === message.id);
      const steps = stored.length > 0 ? stored : [{ ...message, calls: callsOf(message) }];
      for (const call of steps.flatMap((step) => step.calls)) calls.set(call.id, call);
      for (const view of await viewer.steps(steps)) writer.step(view);
      return;
    }
    const call = calls.get(event.type === 'progress' ? event.toolCallId : event.message.toolCallId);
    if (!call) return;
    if (event.type === 'tool_result') writer.call(await viewer.call({ ...call, result: event.message }));
    else if (await viewer.sees(call)) writer.progress(call.id, toJsonValue(event.data) ?? null);
  }

  private async settle(reason: StopReason | undefined): Promise<StopReason> {
    const isWhole = reason === 'answer' && this.hasAnswered && this.plan.reply.steps.length === 0;
    if (!isWhole) await this.catchUp();
    return reason ?? 'answer';
  }

  private async recover(error: unknown): Promise<StopReason | 'cancelled' | 'failed'> {
    // Another request gave the same answers first.
    if (error instanceof NotPendingError) return this.settle(undefined);
    if (this.plan.follows && error === this.outbox.gone.reason) return 'cancelled';
    const status = await this.catchUp().catch(this.session.report);
    if (Object(error).name === 'AbortError' && status !== 'failed') return 'cancelled';
    this.session.report(error);
    return 'failed';
  }

  /** The stored thread has the last word, so that the browser ends with what the history gives. */
  private async catchUp(): Promise<string | undefined> {
    const { session, plan, writer } = this;
    const thread = await readThread(session);
    const reply = thread?.turns.findLast(({ reply }) => reply.turnId === plan.reply.turnId)?.reply;
    writer.catchUp(await session.viewer.steps(reply ? allSteps(reply) : []));
    return thread?.status;
  }
}
