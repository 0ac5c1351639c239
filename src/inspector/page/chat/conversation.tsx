import { useState } from 'react';
import type { ReactNode } from 'react';
import { counted } from '../../../cli/counted';
import type { ThreadChanges, ThreadState } from '../../protocol';
import { ask } from '../data/ask';
import { linkTo } from '../data/route';
import { useAction, useLoad } from '../data/use-request';
import type { ViewProps } from '../data/view-props';
import { Waiting } from '../forms/waiting';
import { Code } from '../parts/code';
import { Empty, ErrorNotice } from '../parts/notices';
import { Timeline } from '../timeline/timeline';
import { Composer } from './composer';
import { Transcript } from './transcript';

const MESSAGES_PER_PAGE = 200;
/** How often the thread is asked for: while a run of the page streams, and otherwise. */
const STREAMING_MS = 80;
const POLL_MS = 700;

const UNFINISHED: Partial<Record<ThreadState, string>> = {
  failed: 'The last run failed.',
  cancelled: 'The last run was stopped.',
  crashed: 'The last run crashed: its process ended before it did.',
};

export function Conversation({ threadId, context, scope, runs: allRuns }: ViewProps & { threadId: string }): ReactNode {
  const runs = allRuns.filter((run) => run.threadId === threadId);
  const latest = runs.at(-1);
  const isOursRunning = runs.some(({ status }) => status === 'running');
  const [limit, setLimit] = useState(MESSAGES_PER_PAGE);
  const load = async (last?: ThreadChanges): Promise<ThreadChanges> => ({
    view: last?.view,
    ...(await ask('thread', { threadId, version: last?.version ?? '', limit, context })),
  });
  const { value, error } = useLoad(load, [latest?.id, isOursRunning, limit], () =>
    isOursRunning ? STREAMING_MS : POLL_MS,
  );
  const { view: thread, told } = value ?? {};
  const isRunning = isOursRunning || thread?.status === 'running';
  const pending = (!isRunning && thread?.pending) || [];
  const unfinished = !isRunning && thread && UNFINISHED[thread.status];
  const progress = new Map(
    latest?.steps.flatMap((step) => (step.kind === 'tool' ? [[step.callId, step.progress.at(-1)] as const] : [])),
  );
  const resuming = useAction();

  async function send(text: string): Promise<void> {
    await ask('send', { threadId, text, seen: pending.map(({ id }) => id), context });
    location.replace(linkTo('chat', threadId));
  }

  return (
    <>
      <main className="conversation">
        <div className="scroller">
          <div className="column" role="log" aria-label="Conversation" aria-busy={isRunning}>
            {thread === null && !latest && (
              <Empty icon="chat" title="Chat with the agent">
                <p>It runs your real tools. Each model call and tool call appears in the timeline.</p>
              </Empty>
            )}
            {thread && thread.earlier > 0 && (
              <button className="quiet" onClick={() => setLimit(limit * 3)}>
                Show more of {counted(thread.earlier, 'earlier message')}
              </button>
            )}
            <Transcript
              progress={progress}
              items={[...(thread?.items ?? []), ...(told ? [{ kind: 'model' as const, ...told, marks: [] }] : [])]}
            />
            {isRunning && <span className="working" />}
            {pending.map((call) => (
              <Waiting
                key={`${call.id} ${call.kind}`}
                call={call}
                place={scope + threadId}
                answer={(verdict) => ask('answer', { threadId, callId: call.id, verdict, context })}
              />
            ))}
            <ErrorNotice
              error={error ?? resuming.error ?? (thread?.status === 'finished' ? undefined : latest?.error)}
            />
            {unfinished && (
              <div className="actions">
                <span className="hint">{unfinished}</span>
                <button className="small" onClick={() => resuming.perform(() => ask('resume', { threadId, context }))}>
                  Resume
                </button>
              </div>
            )}
          </div>
        </div>
        <Composer
          draftKey={`message:${scope}${threadId}`}
          hasPending={pending.length > 0}
          send={send}
          stop={isRunning ? () => ask('cancel', { threadId, context }) : undefined}
        />
      </main>
      <aside className="trace" aria-label="Timeline">
        {runs.toReversed().map((run) => (
          <Timeline key={run.id} run={run} context={context} />
        ))}
        {runs.length === 0 && <p className="hint">The timeline shows the runs that you start here.</p>}
        {thread && thread.state !== '{}' && (
          <section className="run" aria-label="State">
            <h2>State</h2>
            <Code text={thread.state} />
          </section>
        )}
      </aside>
    </>
  );
}
