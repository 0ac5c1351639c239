import { createAgent } from '../../index';
import type { AgentEvent, AgentExecutor, Decision, Thread } from '../../index';
import { excerpt } from '../../json/excerpt';
import { initialState } from '../../runtime/state';
import { checkDecision, titleOf } from './decisions';
import type { ThreadRow } from './protocol';
import type { Ending } from './recording';
import { Refusal } from './refusal';
import type { RunLog } from './run-log';
import { Timeline, withTimeline } from './timeline';

const THREADS_PER_PAGE = 50;

interface ThreadRequest {
  threadId: string;
  context: object;
}

interface Turn extends ThreadRequest {
  title: string;
  before: Thread | null;
  input?: string;
  decisions?: Record<string, Decision>;
}

/** Runs a twin of the application's agent: the same model, tools and threads, with the timeline's middleware. */
export class Chat {
  private readonly agent: AgentExecutor;

  constructor(
    { settings }: AgentExecutor,
    private readonly log: RunLog,
  ) {
    const { options, model } = settings;
    this.agent = createAgent({ ...options, model, middleware: withTimeline(options.middleware) });
  }

  async list({ offset, context }: { offset: number; context: object }): Promise<{ rows: ThreadRow[]; more: boolean }> {
    const threads = await this.agent.threads.list({ context, offset, limit: THREADS_PER_PAGE + 1 });
    const rows = threads.map(({ id, status, updatedAt }) => ({ id, status, updatedAt: updatedAt.getTime() }));
    return { rows: rows.slice(0, THREADS_PER_PAGE), more: rows.length > THREADS_PER_PAGE };
  }

  read({ threadId, context }: ThreadRequest): Promise<Thread | null> {
    return this.agent.threads.read(threadId, { context });
  }

  async send({ threadId, context, text }: ThreadRequest & { text: string }): Promise<string> {
    const before = await this.read({ threadId, context });
    return this.start({ threadId, context, before, input: text, title: excerpt(text, 200) });
  }

  async resume({
    threadId,
    context,
    decisions,
  }: ThreadRequest & { decisions: Record<string, Decision> }): Promise<string> {
    const before = await this.read({ threadId, context });
    const titles: string[] = [];
    for (const [id, decision] of Object.entries(decisions)) {
      const call = before?.pending.find((pending) => pending.id === id);
      if (!call) throw new Refusal(409, 'That call does not wait for a decision.');
      await checkDecision(decision, call, { tools: this.agent.tools, context });
      titles.push(titleOf(decision, call));
    }
    return this.start({ threadId, context, before, decisions, title: titles.join(', ') || 'Resumed' });
  }

  private start({ threadId, context, title, before, input, decisions = {} }: Turn): string {
    const { agent, log } = this;
    const thread = { id: threadId, messages: before?.messages.length ?? 0, input };
    return log.start({ title, thread }, (recording) => {
      // Going on settles the pause of an earlier run, or moves it to this one.
      const paused = log.ofThread(threadId).filter(({ run }) => run.status === 'approval');
      paused.forEach((earlier) => earlier.amend({ status: 'finished' }));

      const state = before?.state ?? initialState(agent.settings.fields);
      const readState = async (): Promise<object> => (await this.read({ threadId, context }))?.state ?? state;
      const decided = before?.messages.findLast((message) => message.role === 'assistant')?.toolCalls ?? [];
      const timeline = new Timeline(recording, { tools: agent.tools, context, decisions, decided, state, readState });
      const options = { context, signal: recording.signal };
      const events =
        input === undefined
          ? agent.streamResume(threadId, { ...options, decisions })
          : agent.stream(input, { ...options, threadId });
      return timeline.watch(() => follow(events, timeline));
    });
  }
}

async function follow(events: AsyncIterable<AgentEvent>, timeline: Timeline): Promise<Ending> {
  let stopReason: string | undefined;
  for await (const event of events) {
    timeline.notice(event);
    if (event.type === 'done') stopReason = event.result.stopReason;
  }
  return { status: stopReason === 'approval' ? 'approval' : 'finished', stopReason };
}
