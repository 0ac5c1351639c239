import type { ReactNode } from 'react';
import type { Decision } from '../../../../messages/approval';
import type { ViewProps } from '../app';
import { ask } from '../data/ask';
import { linkTo } from '../data/route';
import { useAction, useLoad } from '../data/use-request';
import { Approval } from '../forms/approval';
import { Json } from '../parts/code';
import { Empty, ErrorNotice } from '../parts/notices';
import { Timeline } from '../timeline/timeline';
import { Composer } from './composer';
import { Transcript } from './transcript';

export function Conversation({ threadId, context, tools, runs: allRuns }: ViewProps & { threadId: string }): ReactNode {
  const runs = allRuns.filter(({ thread }) => thread?.id === threadId);
  const latest = runs.at(-1);
  const running = runs.find(({ status }) => status === 'running');
  const ended = runs.findLast(({ status }) => status !== 'running')?.id;
  const { value: stored, error } = useLoad(
    async () => ({ ended, thread: await ask('thread', { threadId, context }) }),
    [ended, context],
  );
  const thread = stored?.thread;
  // A run stands in for the stored thread until that has been read again.
  const live = running ?? (stored && stored.ended !== ended ? latest : undefined);
  const pending = (!live && thread?.pending) || [];
  const resuming = useAction();

  const resume = (decisions: Record<string, Decision>): Promise<string> =>
    ask('resume', { threadId, decisions, context });
  async function send(text: string): Promise<void> {
    await ask('send', { threadId, text, context });
    location.replace(linkTo('chat', threadId));
  }

  return (
    <>
      <main className="conversation">
        <div className="scroller">
          <div className="column" role="log" aria-label="Conversation" aria-busy={Boolean(running)}>
            {thread === null && !latest && (
              <Empty icon="chat" title="Chat with the agent">
                <p>It runs your real tools. Each model call and tool call appears in the timeline.</p>
              </Empty>
            )}
            <Transcript thread={thread} live={live} />
            {running && <span className="working" />}
            {pending.map((call) => (
              <Approval
                key={call.id}
                call={call}
                tools={tools}
                decide={(decision) => resume({ [call.id]: decision })}
              />
            ))}
            <ErrorNotice error={error ?? resuming.error ?? latest?.error} />
            {!live && thread && thread.status !== 'finished' && thread.status !== 'approval' && (
              <div className="actions">
                <span className="hint">The last run on this thread has not finished.</span>
                <button className="small" onClick={() => resuming.perform(() => resume({}))}>
                  Resume
                </button>
              </div>
            )}
          </div>
        </div>
        <Composer running={running} hasPending={pending.length > 0} send={send} />
      </main>
      <aside className="trace" aria-label="Timeline">
        {runs.toReversed().map((run) => (
          <Timeline key={run.id} run={run} tools={tools} />
        ))}
        {runs.length === 0 && <p className="hint">The timeline shows the runs that you start here.</p>}
        {thread && Object.keys(thread.state).length > 0 && (
          <section className="run" aria-label="State">
            <h2>State</h2>
            <Json value={thread.state} />
          </section>
        )}
      </aside>
    </>
  );
}
