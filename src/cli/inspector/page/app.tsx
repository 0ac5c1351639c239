import { useLayoutEffect } from 'react';
import type { ReactNode } from 'react';
import type { Run, ToolView } from '../protocol';
import { ChatView } from './chat/chat-view';
import { ContextEditor } from './context-editor';
import { ask } from './data/ask';
import type { Answer, Fields } from './data/ask';
import { linkTo, useRoute } from './data/route';
import type { View } from './data/route';
import { useLoad } from './data/use-request';
import { useRuns } from './data/use-runs';
import { useStored } from './data/use-stored';
import { Icon } from './parts/icon';
import { Empty, ErrorNotice } from './parts/notices';
import { RunsView } from './timeline/runs-view';
import { ToolsView } from './tools/tools-view';

export interface ViewProps {
  tools: ToolView[];
  model?: string;
  context: Fields;
  /** The names of the tools that the context enables. */
  enabled?: string[];
  runs: Run[];
  /** The tool, thread or run that the address names. */
  item?: string;
}

const VIEWS = [
  { view: 'tools', title: 'Tools', icon: 'tool', Content: ToolsView },
  { view: 'chat', title: 'Chat', icon: 'chat', Content: ChatView },
  { view: 'runs', title: 'Runs', icon: 'logo', Content: RunsView },
] as const;

export function App(): ReactNode {
  const { value, error } = useLoad(() => ask('overview', {}), []);
  if (!error) return value && <Inspector {...value} />;
  return (
    <main className="pane">
      <Empty icon="approval" title="The inspector is locked">
        <p role="alert">{error.message}</p>
      </Empty>
    </main>
  );
}

function Inspector({ tools, model, context: initialContext }: Answer<'overview'>): ReactNode {
  const { view, item } = useRoute();
  const { runs, error } = useRuns();
  const [context, setContext] = useStored('context', initialContext);
  const enabled = useLoad(() => ask('enabled', { context }), [context]);
  // Each tab leads back to where it was left. Runs leads to the latest.
  const [places, setPlaces] = useStored<Partial<Record<View, string>>>('places', {});
  if (view !== 'runs' && places[view] !== item) setPlaces({ ...places, [view]: item });
  const { Content } = VIEWS.find((entry) => entry.view === view)!;

  return (
    <>
      <header className="top">
        <span className="brand">
          <Icon name="logo" /> <span className="wide-only">toolwright</span>
        </span>
        <nav aria-label="Views">
          {VIEWS.map((entry) => (
            <a
              key={entry.view}
              href={linkTo(entry.view, places[entry.view])}
              aria-current={entry.view === view ? 'page' : undefined}
            >
              <Icon name={entry.icon} /> {entry.title}
            </a>
          ))}
        </nav>
        {model && <code className="model-name wide-only">{model}</code>}
        <ContextEditor context={context} onChange={setContext} />
        <ThemeButton />
      </header>
      <ErrorNotice
        error={error ?? (enabled.error && { ...enabled.error, message: `Edit the context. ${enabled.error.message}` })}
      />
      <div className="view">
        <Content {...{ tools, model, context, runs, item }} enabled={enabled.value} />
      </div>
    </>
  );
}

/** The page follows the system until this is pressed. */
function ThemeButton(): ReactNode {
  const [theme, setTheme] = useStored('theme', '');
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  const isDark = (): boolean => (theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches);
  return (
    <button
      className="quiet"
      aria-label="Switch between light and dark"
      onClick={() => setTheme(isDark() ? 'light' : 'dark')}
    >
      <Icon name="theme" />
    </button>
  );
}
