import { InMemoryThreads } from '../index';
import type { AgentExecutor, ThreadSummary } from '../index';
import type { StoredRecord } from '../runtime/threads';

export type SavedThread = Pick<ThreadSummary, 'scope' | 'id' | 'status' | 'title' | 'metadata'> & {
  records: StoredRecord[];
};

/** The threads that would end with this process, the oldest first. */
export async function savedThreads(agent: AgentExecutor | undefined): Promise<SavedThread[]> {
  const threads = agent?.settings.threads;
  if (!(threads instanceof InMemoryThreads)) return [];
  const all = await threads.list({ limit: Number.MAX_SAFE_INTEGER });
  return Promise.all(all.reverse().map(async (thread) => ({ ...thread, records: await threads.read(thread) })));
}

/** A thread that the module has made again as it loaded stays as it is. */
export async function restoreThreads(agent: AgentExecutor | undefined, saved: SavedThread[]): Promise<void> {
  const threads = agent?.settings.threads;
  if (!(threads instanceof InMemoryThreads)) return;
  for (const { scope, id, status, title, metadata, records } of saved) {
    if (await threads.describe({ scope, id })) continue;
    const lease = await threads.acquire({ scope, id });
    await lease.append(records, status, title);
    await lease.release();
    if (metadata) await threads.update({ scope, id }, { metadata });
  }
}
