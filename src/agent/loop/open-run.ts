import { onAbort, withinGrace } from '../../async/abort';
import { UsageError } from '../../errors';
import type { AgentResult } from '../../messages/agent-result';
import { notify } from '../../messages/events';
import type { AgentEvent } from '../../messages/events';
import type { ThreadRef } from '../../runtime/threads';
import type { ActiveCall } from '../../tools/call/active-call';
import { admitContext, createEnvironment } from '../../tools/environment';
import type { Middleware, RunRequest } from '../../tools/middleware';
import type { AgentSettings } from '../agent-settings';
import type { EventSink } from '../events/event-stream';
import { Narrator } from '../events/narrator';
import { Conversation } from '../log/conversation';
import { RootJournal } from '../log/journal';
import type { HeldThread, Journal } from '../log/journal';
import type { ThreadFolds } from '../log/thread-folds';
import { begin } from './begin';
import { storedResult } from './ending';
import { openingOf } from './opening';
import { callInRun, createRun, environmentWithin } from './run';
import type { Run, RunParts } from './run';

/** The key of the run option by which `agentTool` puts a sub-agent's run inside a call. */
export const WITHIN = Symbol('within');

/** What a run takes from where it is started, beyond what middleware can change. */
export interface Host {
  middleware?: readonly Middleware[];
  sink?: EventSink;
  /** For a sub-agent: the call that it runs in, and the journal inside that. */
  within?: { active: ActiveCall; journal: Journal };
  isDraining?(): boolean;
}

/** Opens a request's conversation, writes what the run begins with, and hands the run to `drive`. */
export function openRun(
  agent: AgentSettings,
  { request, host }: { request: RunRequest; host: Host },
  drive: (run: Run) => Promise<AgentResult>,
): Promise<AgentResult> {
  const opening = openingOf(request);
  return withParts(agent, { options: request.options, host }, async (parts) => {
    const { runId } = parts.environment.config;
    const run = createRun(agent, parts);
    const isEnteredAgain = parts.outer && run.conversation.turn;
    const earlier = await begin(run, isEnteredAgain ? {} : opening, runId);
    if (earlier) return storedResult(earlier, agent);
    // A new turn has its own `runId`.
    return drive(run.journal.root.thread ? createRun(agent, parts) : run);
  });
}

/** Does the work with a journal: that of the call that it is inside, of a thread that it holds meanwhile, or a new one. */
export async function withParts<Value>(
  agent: AgentSettings,
  { options, host }: { options: RunRequest['options']; host: Host },
  work: (parts: RunParts) => Promise<Value>,
): Promise<Value> {
  const { threadId, signal } = options;
  const environment = await createEnvironment(agent.registry.settings, options, host.middleware);
  if (host.within) {
    const { journal, active } = host.within;
    return work({
      journal,
      environment: environmentWithin(active, environment),
      options,
      outer: callInRun(active)?.run,
    });
  }

  const open = (
    conversation: Conversation,
    thread?: HeldThread,
  ): RunParts & { journal: RootJournal; narrator?: Narrator } => {
    const { sink } = host;
    const { callbacks } = environment.config;
    if (!sink && callbacks.length === 0)
      return { journal: new RootJournal(conversation, thread), environment, options };
    const emit = (event: AgentEvent): void => (notify(callbacks, event), sink?.push(event));
    const narrator = new Narrator(conversation, emit, options.detailed);
    const journal = new RootJournal(conversation, thread, (entry) => narrator.fold(entry));
    const listener = {
      live: narrator.live.bind(narrator),
      drained: sink?.drained.bind(sink),
      told: () => narrator.told,
    };
    return { journal, environment: { ...environment, progress: listener.live }, options, listener, narrator };
  };
  if (threadId === undefined) return work(open(new Conversation()));

  const [folds, ref] = threadOf(agent, threadId, environment.scope);
  const onThread = async (): Promise<Value> => {
    const lease = await folds.threads.acquire(ref, { signal });
    const controller = new AbortController();
    const links = [lease.lost, lease.cancelled, signal].map(
      (from) => from && onAbort(from, () => controller.abort(from.reason)),
    );
    const key = JSON.stringify(ref);
    let journal: RootJournal | undefined;
    try {
      const { narrator, ...parts } = open(await folds.open(ref), { threads: folds.threads, ref, lease });
      journal = parts.journal;
      controller.signal.throwIfAborted();
      if (narrator) agent.narrators.set(key, narrator);
      const config = Object.freeze({ ...environment.config, threadId });
      const isClosing = (): boolean => lease.isClosing || !!host.isDraining?.();
      return await work({
        ...parts,
        isClosing,
        environment: { ...parts.environment, config, signal: controller.signal },
      });
    } finally {
      links.forEach((unlink) => unlink?.());
      agent.narrators.delete(key);
      await journal?.close();
      if (journal && !journal.abandoned) folds.keep(ref, journal.conversation);
      await lease.release();
    }
  };
  return withinGrace(onThread(), signal);
}

export function threadOf(agent: AgentSettings, id: unknown, scope: readonly string[]): [ThreadFolds, ThreadRef] {
  if (typeof id !== 'string' || id.trim() === '')
    throw new UsageError('A threadId must be a string that is not empty.');
  return [foldsOf(agent), { scope, id }];
}

export function foldsOf({ folds }: AgentSettings): ThreadFolds {
  if (folds) return folds;
  throw new UsageError('A threadId needs a place to keep threads. Give the agent one: threads: new InMemoryThreads().');
}

/** The scope of whoever asks. Without `scope`, the context is not needed, and so not checked. */
export async function scopeFor(
  { registry: { settings } }: AgentSettings,
  context: object | undefined,
): Promise<readonly string[]> {
  return settings.scope ? (await admitContext(settings, { context })).scope : [];
}
