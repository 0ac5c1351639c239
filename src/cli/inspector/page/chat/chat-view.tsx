import { useState } from 'react';
import type { ReactNode } from 'react';
import type { ViewProps } from '../app';
import { ask } from '../data/ask';
import { linkTo } from '../data/route';
import { useLoad } from '../data/use-request';
import { moment } from '../parts/figures';
import { Icon } from '../parts/icon';
import { Empty, ErrorNotice } from '../parts/notices';
import { Sidebar, SidebarLink } from '../parts/sidebar';
import { Status } from '../parts/status';
import { Conversation } from './conversation';

const newThreadId = (): string => `inspector-${crypto.randomUUID().slice(0, 8)}`;

export function ChatView(props: ViewProps): ReactNode {
  if (props.model) return <Threads {...props} />;
  return (
    <main className="pane">
      <Empty icon="chat" title="Chat needs a model">
        <p>Start the inspector with one, or on a module that registers an agent.</p>
        <pre className="code">toolwright inspect &lt;module&gt; --model ollama:qwen3</pre>
        <p>
          With <code>--fake-model</code>, each message runs every tool with generated arguments.
        </p>
      </Empty>
    </main>
  );
}

function Threads(props: ViewProps): ReactNode {
  const { item, runs, context } = props;
  const [unusedId, setUnusedId] = useState(newThreadId);
  if (item === unusedId) setUnusedId(newThreadId());
  const threadId = item ?? unusedId;

  // The offsets of the pages that lead to this one.
  const [offsets, setOffsets] = useState([0]);
  const offset = offsets.at(-1)!;
  const activity = runs.map(({ id, status, steps }) => `${id} ${status} ${steps.length > 0}`).join();
  const { value: page, error } = useLoad(() => ask('threads', { offset, context }), [offset, context, activity]);
  const rows = page?.rows ?? [];
  const stop = rows.find(({ id }) => id === threadId) ?? rows[0];

  const start = (
    <a className="button" href={linkTo('chat')}>
      <Icon name="add" /> New thread
    </a>
  );
  return (
    <>
      <Sidebar label="Threads" top={start}>
        {offset > 0 && (
          <button className="quiet" onClick={() => setOffsets(offsets.slice(0, -1))}>
            Newer threads
          </button>
        )}
        {rows.map((row) => (
          <SidebarLink key={row.id} href={linkTo('chat', row.id)} isCurrent={row.id === threadId} isStop={row === stop}>
            <span className="entry-title">{row.id}</span>
            <span className="entry-note">
              {moment(row.updatedAt)} {row.status !== 'finished' && <Status of={row.status} />}
            </span>
          </SidebarLink>
        ))}
        {page?.more && (
          <button className="quiet" onClick={() => setOffsets([...offsets, offset + rows.length])}>
            Older threads
          </button>
        )}
        {page && rows.length === 0 && <p className="hint">No stored threads yet.</p>}
        <ErrorNotice error={error && { message: error.message }} />
      </Sidebar>
      <Conversation key={threadId} threadId={threadId} {...props} />
    </>
  );
}
