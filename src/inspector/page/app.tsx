import { useEffect, useLayoutEffect } from 'react';
import type { ReactNode } from 'react';
import type { Source } from '../protocol';
import { ChatView } from './chat/chat-view';
import { ContextEditor } from './context-editor';
import { ask } from './data/ask';
import type { Answer } from './data/ask';
import { linkTo, useRoute } from './data/route';
import type { View } from './data/route';
import { useAction, useLoad } from './data/use-request';
import { useRuns } from './data/use-runs';
import { useStored } from './data/use-stored';
import type { ViewProps } from './data/view-props';
import { Icon } from './parts/icon';
import { Empty, ErrorNotice } from './parts/notices';
import { RunsView } from './timeline/runs-view';
import { ToolsView } from './tools/tools-view';

const SOURCE_POLL_MS = 500;

const VIEWS = [
  { view: 'tools', title: 'Tools', icon: 'tool', Content: ToolsView },
  { view: 'chat', title: 'Chat', icon: 'chat', Content: ChatView },
  { view: 'runs', title: 'Runs', icon: 'logo', Content: RunsView },
] as const;

export function App(): ReactNode {
  const { value: source = {} } = useLoad(loadSource, [], () => SOURCE_POLL_MS);
  const { value } = useLoad(() => ask('overview', {}), [source.version]);
  if (value) return <Inspector {...value} source={source} />;
  if (!source.isLocked) return <SourceNotice source={source} />;
  return (
    <main className="pane">
      <Empty icon="approval" title="The inspector is locked">
        <p role="alert">{source.error?.message}</p>
      </Empty>
    </main>
  );
}

interface Link extends Source {
  /** The server cannot be asked. */
  isAway?: boolean;
  isLocked?: boolean;
}

function loadSource(last: Link | undefined): Promise<Link> {
  return ask('source', {}).then(
    (source) => ({ ...source, version: source.version ?? last?.version }),
    (error) => ({ error, isAway: true, isLocked: error.status === 401 }),
  );
}

function SourceNotice({ source: { error, isReloading, isAway } }: { source: Link }): ReactNode {
  const { perform } = useAction();
  if (isReloading)
    return (
      <p className="banner" role="status">
        The source has changed. It is loaded once no run is under way.
      </p>
    );
  if (isAway) return <ErrorNotice error={error} />;
  return (
    <ErrorNotice error={error && { message: `The module is not loaded, so nothing can run. ${error.message}` }}>
      <button className="small" onClick={() => perform(() => ask('reload', {}))}>
        Reload
      </button>
    </ErrorNotice>
  );
}

function Inspector({ tools, model, context: initial, source }: Answer<'overview'> & { source: Link }): ReactNode {
  const { view, item } = useRoute();
  const [context, setContext] = useStored('context', initial);
  const asked = JSON.stringify(context);
  const { value: admitted } = useLoad(
    () =>
      ask('admit', { context }).then(
        (answer) => ({ ...answer, asked }),
        (error) => {
          if (error.status === 503) throw error;
          return {
            scope: '',
            enabled: undefined,
            broken: [{ ...error, message: `Edit the context. ${error.message}` }],
            asked,
          };
        },
      ),
    [asked, source.version],
  );
  // Each tab leads back to where it was left. Runs leads to the latest.
  const [places, setPlaces] = useStored<Partial<Record<View, string>>>('places', {});
  useEffect(() => void (view !== 'runs' && setPlaces({ ...places, [view]: item })), [view, item]);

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
      <SourceNotice source={source} />
      {admitted?.broken.slice(0, 3).map((error) => (
        <ErrorNotice key={error.message} error={error} />
      ))}
      {admitted?.asked === asked && (
        // All that was loaded for another context goes with its components.
        <Scoped
          key={asked}
          {...{ view, tools, model, context, item }}
          scope={admitted.scope}
          enabled={admitted.enabled}
        />
      )}
    </>
  );
}

function Scoped({ view, ...props }: Omit<ViewProps, 'runs'> & { view: View }): ReactNode {
  const runs = useRuns(props.context);
  const { Content } = VIEWS.find((entry) => entry.view === view)!;
  return (
    <div className="view">
      <Content {...props} runs={runs} />
    </div>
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
