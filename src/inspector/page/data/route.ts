import { useSyncExternalStore } from 'react';

export type View = 'tools' | 'chat' | 'runs';

export function linkTo(view: View, item?: string): string {
  return item === undefined ? `#${view}` : `#${new URLSearchParams({ [view]: item })}`;
}

/** The view and the tool, thread or run in it, from the fragment, so that reloading and going back work. */
export function useRoute(): { view: View; item?: string } {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [[view, item] = []] = new URLSearchParams(hash.slice(1));
  return view === 'chat' || view === 'runs' || view === 'tools' ? { view, item: item || undefined } : { view: 'tools' };
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}
