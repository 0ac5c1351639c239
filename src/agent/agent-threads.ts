import { UsageError } from '../errors';
import type { Decision, PendingCall } from '../messages/approval';
import type { Message } from '../messages/message';
import type { ThreadDetails } from '../messages/thread-details';
import { checkOptions, COUNT, LIST, OBJECT, TEXT } from '../options/check-options';
import type { Rule } from '../options/check-options';
import type { PageOptions } from '../runtime/store';
import type { ThreadLabels, ThreadStatus, ThreadSummary } from '../runtime/threads';
import type { AgentSettings } from './agent-settings';
import { statusOf } from './log/records';
import { rewind } from './loop/begin';
import { changeThread, findThread, foldsOf, scopeFor } from './loop/hold-thread';
import { importedMessages } from './loop/input';

const details = (): typeof import('./log/details') => require('./log/details');

/** A stored conversation as it stands. */
export interface Thread<State = Record<string, unknown>> extends ThreadLabels {
  id: string;
  status: ThreadStatus;
  messages: Message[];
  /** There are messages before these. Pass the first one's `id` as `before`. */
  hasMore: boolean;
  state: State & Record<string, unknown>;
  /** The calls that wait for a decision or a result. */
  pending: PendingCall[];
  /** Every decision taken, by the id of its call. */
  decisions: Record<string, Decision>;
  /** @internal Of the whole thread. */
  details?: ThreadDetails;
}

interface Asker<Context> {
  context?: Context;
}

interface Page {
  limit?: number;
  before?: string;
  /** @internal Also gives `details`. */
  detailed?: boolean;
}

const ANY: Rule = [() => true, 'anything'];

/** An agent's stored conversations. With `scope`, each method needs the context, and reaches only that scope. */
export class AgentThreads<Context extends object = object, State = Record<string, unknown>> {
  readonly #agent: AgentSettings;

  /** @internal */
  constructor(agent: AgentSettings) {
    this.#agent = agent;
  }

  /**
   * Gives `null` if there is no such thread. It does not wait for a run that is under way.
   * With `limit`, it gives the latest messages, or those `before` an id, and keeps each call with its result.
   */
  async read(threadId: string, options: Asker<Context> & Page = {}): Promise<Thread<State> | null> {
    const { context, limit, before } = options;
    checkOptions('threads.read', { limit, before }, { limit: COUNT, before: TEXT });
    const [folds, ref] = await findThread(this.#agent, threadId, context);
    const summary = await folds.threads.describe(ref);
    if (!summary) return null;
    const conversation = await folds.open(ref);
    const { transcript, rounds, openRound } = conversation;
    folds.keep(ref, conversation);

    const all = conversation.messages();
    const end = before === undefined ? all.length : transcript.indexOf(before);
    if (end < 0) throw new UsageError('`before` is not the id of a message in this thread.');
    let start = Math.max(0, end - (limit ?? Infinity));
    const isWhole = (message: Message): boolean => message.role !== 'tool';
    start += Math.max(0, all.slice(start, end).findIndex(isWhole));
    while (start > 0 && start < end && !isWhole(all[start])) start--;

    const calls = rounds.flatMap((round) => [...round.find({ open: false })]);
    return {
      id: threadId,
      status: statusOf(conversation.stop),
      title: summary.title,
      metadata: summary.metadata,
      messages: all.slice(start, end),
      hasMore: start > 0,
      state: { ...conversation.state.read(this.#agent.fields) } as Thread<State>['state'],
      pending: openRound?.pending() ?? [],
      decisions: Object.fromEntries(
        calls.flatMap(({ id, progress }) => (progress.decision ? [[id, progress.decision]] : [])),
      ),
      ...(options.detailed && { details: details().detailsOf(conversation, all) }),
    };
  }

  /** The latest first. `{ status: 'approval' }` gives the threads that wait for a decision. */
  async list(options: PageOptions & Asker<Context> & { status?: ThreadStatus } = {}): Promise<ThreadSummary[]> {
    const { context, status, limit, offset } = options;
    return foldsOf(this.#agent).threads.list({ scope: await scopeFor(this.#agent, context), status, limit, offset });
  }

  /** Imports an existing conversation as a new thread. None of its calls runs. */
  async create(
    threadId: string,
    options: Asker<Context> & ThreadLabels & { messages?: readonly Message[] } = {},
  ): Promise<void> {
    checkOptions('threads.create', options, { context: ANY, messages: LIST, title: TEXT, metadata: OBJECT });
    const { context, title, metadata } = options;
    const messages = importedMessages(options.messages ?? []);
    const thread = await findThread(this.#agent, threadId, context);
    await changeThread(this.#agent, thread, async ({ conversation, journal, environment }) => {
      if (conversation.length > 0) throw new UsageError(`There is a thread ${JSON.stringify(threadId)} already.`);
      const { runId } = environment.config;
      const input = messages.length > 0 ? [{ type: 'input', runId, at: Date.now(), messages } as const] : [];
      await journal.append(...input, { type: 'stop', reason: 'answer', runId });
    });
    if (title !== undefined || metadata) await this.update(threadId, { context, title, metadata });
  }

  /** Sets the title, the metadata or both. Says whether there was such a thread. */
  async update(threadId: string, { context, ...labels }: Asker<Context> & ThreadLabels): Promise<boolean> {
    checkOptions('threads.update', labels, { title: TEXT, metadata: OBJECT });
    const [folds, ref] = await findThread(this.#agent, threadId, context);
    return folds.threads.update(ref, labels);
  }

  /**
   * Takes the user message whose id is `before`, and all after it, out of the conversation, with their state.
   * The model is told which of their calls had effects.
   */
  async rewind(threadId: string, options: Asker<Context> & { before: string }): Promise<void> {
    checkOptions('threads.rewind', options, { context: ANY, before: TEXT });
    const thread = await findThread(this.#agent, threadId, options.context);
    await changeThread(this.#agent, thread, (run) => rewind(run, options.before));
  }

  /** Says whether there was such a thread. A run that is under way on it fails. */
  async delete(threadId: string, options: Asker<Context> = {}): Promise<boolean> {
    const [folds, ref] = await findThread(this.#agent, threadId, options.context);
    folds.forget(ref);
    return folds.threads.delete(ref);
  }

  /** @internal Throws if the agent has no place to keep threads. */
  isScoped(): boolean {
    foldsOf(this.#agent);
    return this.#agent.registry.settings.scope !== undefined;
  }

  /** @internal */
  scopeOf(context: Context): Promise<readonly string[]> {
    return scopeFor(this.#agent, context);
  }
}
