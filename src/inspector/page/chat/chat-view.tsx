import { useLayoutEffect, useState } from 'react';
import type { ReactNode } from 'react';
import type { ViewProps } from '../data/view-props';
import { ask } from '../data/ask';
import { linkTo } from '../data/route';
import { useLoad } from '../data/use-request';
import { useStored } from '../data/use-stored';
import { Choice } from '../parts/choice';
import { moment } from '../parts/figures';
import { Icon } from '../parts/icon';
import { Empty, ErrorNotice } from '../parts/notices';
import { Sidebar, SidebarLink } from '../parts/sidebar';
import { Status } from '../parts/status';
import { Conversation } from './conversation';

const THREADS_PER_PAGE = 50;
const POLL_MS = 1500;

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
  // It is stored, since the text that has been typed for the new thread is kept under it.
  const [unusedId, setUnusedId] = useStored('unused-thread', '');
  const isUsed = unusedId === '' || item === unusedId;
  useLayoutEffect(() => void (isUsed && setUnusedId(newThreadId())), [isUsed]);
  const threadId = item ?? unusedId;

  const [query, setQuery] = useStored('thread-query', '');
  const [filter, setFilter] = useStored<'All' | 'Waiting'>('thread-filter', 'All');
  const [limit, setLimit] = useState(THREADS_PER_PAGE);
  const activity = runs.map(({ id, status, steps }) => `${id} ${status} ${steps.length > 0}`).join();
  const { value: page, error } = useLoad(
    () => ask('threads', { query, onlyWaiting: filter === 'Waiting', limit, context }),
    [query, filter, limit, activity],
    () => POLL_MS,
  );
  const rows = page?.rows ?? [];
  const stop = rows.find(({ id }) => id === threadId) ?? rows[0];

  const top = (
    <>
      <a className="button" href={linkTo('chat')}>
        <Icon name="add" /> New thread
      </a>
      <input
        type="search"
        aria-label="Find a thread"
        placeholder="Find by title or id"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      <Choice label="Show" options={['All', 'Waiting']} value={filter} onChange={setFilter} />
    </>
  );
  return (
    <>
      <Sidebar label="Threads" top={top}>
        {rows.map((row) => (
          <SidebarLink key={row.id} href={linkTo('chat', row.id)} isCurrent={row.id === threadId} isStop={row === stop}>
            <span className="entry-title">{row.title || row.id}</span>
            {row.title && <span className="entry-text">{row.id}</span>}
            <span className="entry-note">
              {moment(row.updatedAt)} {row.status !== 'finished' && <Status of={row.status} />}
            </span>
          </SidebarLink>
        ))}
        {page?.more && (
          <button className="quiet" onClick={() => setLimit(limit + THREADS_PER_PAGE)}>
            More threads
          </button>
        )}
        {page && rows.length === 0 && (
          <p className="hint">{query || filter !== 'All' ? 'No thread matches.' : 'No stored threads yet.'}</p>
        )}
        <ErrorNotice error={error && { message: error.message }} />
      </Sidebar>
      {threadId && <Conversation key={threadId} threadId={threadId} {...props} />}
    </>
  );
}
