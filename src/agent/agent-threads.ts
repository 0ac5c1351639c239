import type { Message } from '../messages/message';
import type { Decision, PendingCall } from '../messages/approval';
import type { PageOptions } from '../runtime/store';
import type { ThreadStatus, ThreadSummary } from '../runtime/threads';
import { createEnvironment } from '../tools/environment';
import { Conversation } from './conversation';
import { readEntries } from './journal';
import { statusOf } from './records';
import type { AgentSettings } from './settings';
import { threadOf } from './start-run';

/** A stored conversation as it stands. */
export interface Thread<State = Record<string, unknown>> {
  id: string;
  status: ThreadStatus;
  messages: Message[];
  state: State & Record<string, unknown>;
  /** The calls that wait for a decision. */
  pending: PendingCall[];
  /** Every decision taken, by the id of its call. */
  decisions: Record<string, Decision>;
}

/** An agent's stored conversations. With `scope`, each method needs the context, and reaches only that scope. */
export class AgentThreads<Context extends object = object, State = Record<string, unknown>> {
  readonly #agent: AgentSettings;

  /** @internal */
  constructor(agent: AgentSettings) {
    this.#agent = agent;
  }

  /** Gives `null` if there is no such thread. It does not wait for a run that is under way. */
  async read(threadId: string, options: { context?: Context } = {}): Promise<Thread<State> | null> {
    const entries = await readEntries(...threadOf(this.#agent, threadId, await this.scopeOf(options)));
    if (entries.length === 0) return null;
    const conversation = new Conversation(this.#agent.fields);
    const decisions: [string, Decision][] = [];
    for (const entry of entries) {
      conversation.apply(entry);
      const progress = entry.type === 'decision' ? conversation.progressOf(entry) : undefined;
      if (progress?.decision) decisions.push([progress.call.id, progress.decision]);
    }
    return {
      id: threadId,
      status: statusOf(conversation.stop),
      messages: conversation.transcript(),
      state: { ...conversation.state } as Thread<State>['state'],
      pending: conversation.openRound?.pending() ?? [],
      decisions: Object.fromEntries(decisions),
    };
  }

  /** The latest first. `{ status: 'approval' }` gives the threads that wait for a decision. */
  async list(options: PageOptions & { context?: Context; status?: ThreadStatus } = {}): Promise<ThreadSummary[]> {
    const { status, limit, offset } = options;
    const [threads, { scope }] = threadOf(this.#agent, 'any', await this.scopeOf(options));
    return threads.list({ scope, status, limit, offset });
  }

  /** Says whether there was such a thread. A run that is under way on it fails. */
  async delete(threadId: string, options: { context?: Context } = {}): Promise<boolean> {
    const [threads, ref] = threadOf(this.#agent, threadId, await this.scopeOf(options));
    return threads.delete(ref);
  }

  private async scopeOf({ context }: { context?: Context }): Promise<readonly string[]> {
    const { settings } = this.#agent.registry;
    return settings.scope ? (await createEnvironment(settings, { context })).scope : [];
  }
}
