import type { Conversation } from '../agent/log/conversation';
import { toolOf } from '../agent/loop/answers';
import { ON_HOLD } from '../agent/loop/open-run';
import { createAgent } from '../index';
import type { AgentExecutor, Decision, Threads } from '../index';
import { excerpt } from '../json/excerpt';
import { initialState } from '../runtime/state';
import type { ScannedTool } from '../tools/scan/scanned-tool';
import type { Fields, ThreadChanges, Verdict } from './protocol';
import { Refusal } from './refusal';
import type { Ending } from './runs/recording';
import type { RunLog } from './runs/run-log';
import { Timeline, withTimeline } from './runs/timeline';
import { shown } from './show';
import { itemsOf } from './thread-items';
import { stateOf } from './thread-list';
import { decisionOf, notWaiting, resultOf } from './verdicts';

interface ThreadRequest {
  threadId: string;
  context: Fields;
  scope: readonly string[];
}

interface Turn {
  title: string;
  input?: string;
  /** Asked again once the thread is held, since another run may have got there first. */
  check?(conversation: Conversation): void;
  decisions?: Record<string, Decision>;
  results?: Fields;
}

/** Runs a twin of the application's agent: the same model, tools and threads, with the timeline's middleware. */
export class Chat {
  readonly threads: Threads;
  private readonly agent: AgentExecutor;

  constructor(
    { settings }: AgentExecutor,
    private readonly log: RunLog,
  ) {
    const { options, model, threads } = settings;
    this.agent = createAgent({ ...options, model, middleware: withTimeline(options.middleware) });
    this.threads = threads!;
  }

  /** Read from the log, so that it shows what any process has done. */
  async read(request: ThreadRequest & { version: string; limit: number }): Promise<ThreadChanges> {
    const { threadId: id, scope, limit } = request;
    const { settings } = this.agent;
    // Asked before the records are, so that a run which has just ended is not taken for one that died.
    const summary = await this.threads.describe({ scope, id });
    if (!summary) return { version: '', view: null };
    return this.withFold(request, (conversation) => {
      const told = settings.narrators.get(JSON.stringify({ scope, id }));
      const status = stateOf(conversation.stop, summary);
      const version = [summary.createdAt.getTime(), conversation.length, status, limit].join();
      const changes = { version, told: told?.conversation === conversation ? told.told : undefined };
      if (version === request.version) return changes;
      const pending = (conversation.openRound?.pending() ?? []).map((call) => {
        const tool = this.toolAt(conversation, call.id);
        return { ...call, schema: call.kind === 'external' ? tool?.returns?.jsonSchema : tool?.definition.parameters };
      });
      const items = itemsOf(conversation, { status, limit, maxResultChars: settings.maxResultChars });
      const state = shown(conversation.state.read(settings.fields));
      return { ...changes, view: { ...items, status, pending, state } };
    });
  }

  async send(request: ThreadRequest & { text: string; seen: string[] }): Promise<string> {
    const { threadId: id, scope, text, seen } = request;
    // The message would wait its turn, and then deny whatever that run has come to ask.
    if ((await this.threads.describe({ scope, id }))?.isHeld) {
      throw new Refusal(409, 'A run is under way on this thread. Send the message when it has ended.');
    }
    const check = ({ openRound }: Conversation): void => {
      const unseen = openRound?.pending().find((call) => !seen.includes(call.id));
      if (!unseen) return;
      throw new Refusal(409, `${unseen.name} has begun to wait, and a message would deny it. To do so, send it again.`);
    };
    await this.withFold(request, check);
    return this.start(request, { title: excerpt(text, 200), input: text, check });
  }

  async answer(request: ThreadRequest & { callId: string; verdict: Verdict }): Promise<string> {
    const { callId, verdict, context } = request;
    const { call, tool } = await this.withFold(request, (conversation) => ({
      call: conversation.openRound?.pending().find(({ id }) => id === callId),
      tool: this.toolAt(conversation, callId),
    }));
    if (!call) throw notWaiting();
    if (call.kind === 'external') {
      return this.start(request, {
        title: `Answered ${call.name}`,
        results: { [callId]: await resultOf(verdict, tool) },
      });
    }
    const decision = await decisionOf(verdict, tool, context);
    const title = `${decision.approve ? 'Approved' : 'Denied'} ${call.name}`;
    return this.start(request, { title, decisions: { [callId]: decision } });
  }

  resume(request: ThreadRequest): Promise<string> {
    return this.start(request, { title: 'Resumed' });
  }

  /** Stops the thread's run, whoever started it. */
  async cancel({ threadId, context, scope }: ThreadRequest): Promise<null> {
    const own = this.log.ofScope(scope).filter(({ run, isRunning }) => isRunning && run.threadId === threadId);
    own.forEach((recording) => recording.stop());
    if (own.length === 0) await this.agent.cancel(threadId, { context });
    return null;
  }

  private async start(request: ThreadRequest, { title, input, check, decisions, results }: Turn): Promise<string> {
    const { threadId, context, scope } = request;
    const { agent } = this;
    const { fields, maxResultChars } = agent.settings;
    const stateIn = ({ state }: Conversation): object => ({ ...initialState(fields), ...state.read(fields) });
    const before = await this.withFold(request, (conversation) => ({
      state: stateIn(conversation),
      waiting: [...(conversation.openRound?.find({ open: true }) ?? [])].map(({ id, progress }) => ({
        id,
        name: progress.call.name,
        args: progress.shown ?? progress.call.args,
      })),
    }));

    return this.log.start({ title, threadId, scope }, (recording) => {
      const timeline = new Timeline(recording, {
        ...before,
        tools: agent.tools,
        context,
        maxResultChars,
        decisions: new Map(Object.entries(decisions ?? {})),
        readState: () => this.withFold(request, stateIn),
      });
      const options = {
        context,
        signal: recording.signal,
        callbacks: [timeline.notice],
        detailed: true,
        [ON_HOLD]: check,
      };
      return timeline.watch(async (): Promise<Ending> => {
        const events =
          input === undefined
            ? agent.streamResume(threadId, { ...options, decisions, results })
            : agent.stream(input, { ...options, threadId });
        try {
          for await (const event of events) if (event.type === 'done') return { status: event.result.stopReason };
        } catch (error) {
          // The application may have cancelled it.
          if ((await this.withFold(request, ({ stop }) => stop).catch(() => {})) !== 'cancelled') throw error;
        }
        return { status: 'cancelled' };
      });
    });
  }

  private toolAt({ openRound }: Conversation, callId: string): ScannedTool | undefined {
    const found = [...(openRound?.find({ open: true }) ?? [])].find(({ id }) => id === callId);
    return found && !found.progress.hosted ? toolOf({ tools: this.agent.tools.lookup }, found) : undefined;
  }

  /** The fold is that of our own run, if one is under way. It changes once `read` has returned. */
  private async withFold<Value>(
    { scope, threadId: id }: ThreadRequest,
    read: (fold: Conversation) => Value,
  ): Promise<Value> {
    const { folds, narrators } = this.agent.settings;
    const own = narrators.get(JSON.stringify({ scope, id }));
    if (own) return read(own.conversation);
    const conversation = await folds!.open({ scope, id });
    folds!.keep({ scope, id }, conversation);
    return read(conversation);
  }
}
