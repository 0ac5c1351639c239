import { useEffect, useState } from 'react';
import type { ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { API, Chat, readThread } from './chat';
import type { Thread } from './chat';
import './style.css';

function App(): ReactNode {
  const [threads, setThreads] = useState<{ id: string; title?: string }[]>([]);
  const [open, setOpen] = useState<Thread>();

  async function list(): Promise<void> {
    setThreads((await (await fetch(API)).json()).threads);
  }

  /** The address names the thread, so that a reload comes back to it. */
  async function load(): Promise<void> {
    if (!location.hash) history.replaceState(null, '', `#${crypto.randomUUID()}`);
    const thread = await readThread(location.hash.slice(1));
    if (location.hash.slice(1) === thread.id) setOpen(thread);
  }

  async function remove(id: string): Promise<void> {
    await fetch(`${API}/${id}`, { method: 'DELETE' });
    if (id === open?.id) location.hash = '';
    await list();
  }

  useEffect(() => {
    window.onhashchange = load;
    void load();
  }, []);

  return (
    <>
      <nav>
        <h1>Shop assistant</h1>
        <a className="new" href="#">
          + New chat
        </a>
        {threads.map(({ id, title = 'Attachment' }) => (
          <div key={id} aria-current={id === open?.id}>
            <a href={`#${id}`}>{title}</a>
            <button className="quiet" aria-label={`Delete ${title}`} onClick={() => remove(id)}>
              ×
            </button>
          </div>
        ))}
      </nav>
      {open && <Chat key={open.id} {...open} onChange={list} />}
    </>
  );
}

createRoot(document.getElementById('app')!).render(<App />);
