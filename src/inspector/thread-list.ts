import { statusOf } from '../agent/log/records';
import type { Stop } from '../agent/log/records';
import type { Threads, ThreadStatus } from '../index';
import type { Api, ThreadState } from './protocol';
import { ranked } from './ranked';

const MAX_SEARCHED = 10_000;

type Request = Parameters<Api['threads']>[0] & { scope: readonly string[] };

export async function listThreads(
  threads: Threads,
  { query, onlyWaiting, limit, scope }: Request,
): ReturnType<Api['threads']> {
  const statuses: (ThreadStatus | undefined)[] = onlyWaiting ? ['approval', 'external'] : [undefined];
  const lists = statuses.map((status) => threads.list({ scope, status, limit: query ? MAX_SEARCHED : limit + 1 }));
  const latestFirst = (await Promise.all(lists)).flat().sort((a, b) => b.updatedAt.getTime() - a.updatedAt.getTime());
  const matches = ranked(latestFirst, query, ({ id, title = '' }) => ({ names: [id, title] }));
  const rows = matches.slice(0, limit).map(async ({ id, title, status, updatedAt }) => {
    const now = status === 'running' && (await threads.describe({ scope, id }));
    return {
      id,
      title,
      status: now ? (isAbandoned(now) ? 'crashed' : now.status) : status,
      updatedAt: updatedAt.getTime(),
    } as const;
  });
  return { rows: await Promise.all(rows), more: matches.length > limit };
}

/** @param summary As it was before the records were read. */
export function stateOf(stop: Stop | undefined, summary: { status: ThreadStatus; isHeld: boolean }): ThreadState {
  return stop === undefined && isAbandoned(summary) ? 'crashed' : statusOf(stop);
}

function isAbandoned({ status, isHeld }: { status: ThreadStatus; isHeld: boolean }): boolean {
  return status === 'running' && !isHeld;
}
