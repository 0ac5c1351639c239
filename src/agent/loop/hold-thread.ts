import { onAbort } from '../../async/abort';
import { UsageError } from '../../errors';
import type { ThreadRef } from '../../runtime/threads';
import { admitContext, createEnvironment, middlewareOf } from '../../tools/environment';
import type { AgentSettings } from '../agent-settings';
import { RootJournal } from '../log/journal';
import type { ThreadFolds } from '../log/thread-folds';
import { createRun } from './run';
import type { Run } from './run';

type FoundThread = [folds: ThreadFolds, ref: ThreadRef];

/** Does the work in the thread's turn. The signal that it gets also fires when the thread is lost or cancelled. */
export async function holdThread<Value>(
  [folds, ref]: FoundThread,
  signal: AbortSignal | undefined,
  work: (journal: RootJournal, signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const { threads } = folds;
  const lease = await threads.acquire(ref, { signal });
  const controller = new AbortController();
  const links = [lease.lost, lease.cancelled, signal].map(
    (from) => from && onAbort(from, () => controller.abort(from.reason)),
  );
  let journal: RootJournal | undefined;
  try {
    journal = new RootJournal(await folds.open(ref), { threads, ref, lease });
    controller.signal.throwIfAborted();
    return await work(journal, controller.signal);
  } finally {
    links.forEach((unlink) => unlink?.());
    await journal?.close();
    if (journal && !journal.abandoned) folds.keep(ref, journal.conversation);
    await lease.release();
  }
}

/** Holds a thread for work that calls no model and no tool, and so needs no context. */
export async function changeThread(
  agent: AgentSettings,
  thread: FoundThread,
  work: (run: Run) => Promise<void>,
): Promise<void> {
  const { container } = agent.registry.settings;
  const environment = await createEnvironment({ container }, {}, await middlewareOf(agent.registry.settings));
  await holdThread(thread, undefined, (journal) => work(createRun(agent, { journal, environment })));
}

export async function findThread(agent: AgentSettings, id: unknown, context: object | undefined): Promise<FoundThread> {
  return threadOf(agent, id, await scopeFor(agent, context));
}

export function threadOf(agent: AgentSettings, id: unknown, scope: readonly string[]): FoundThread {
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
