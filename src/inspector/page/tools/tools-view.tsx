import type { ReactNode } from 'react';
import { counted } from '../../../cli/counted';
import { ranked } from '../../ranked';
import { useStored } from '../data/use-stored';
import type { ViewProps } from '../data/view-props';
import { linkTo } from '../data/route';
import { Empty } from '../parts/notices';
import { Sidebar, SidebarLink } from '../parts/sidebar';
import { ToolPane } from './tool-pane';

export function ToolsView(props: ViewProps): ReactNode {
  const { tools, item, enabled } = props;
  const [query, setQuery] = useStored('tool-query', '');
  const current = tools.find(({ name }) => name === item) ?? tools.at(0);
  const matches = ranked(tools, query, ({ name, toolkit, description }) => ({
    names: [name],
    text: `${toolkit} ${description}`,
  }));
  const groupOf = ({ toolkit }: { toolkit: string }): string => (query.trim() ? 'Best matches first' : toolkit);
  const stop = matches.find((tool) => tool === current) ?? matches[0];
  const tokens = tools.reduce((sum, tool) => sum + tool.tokens, 0);

  const search = (
    <>
      <input
        type="search"
        aria-label="Filter tools"
        placeholder="Filter tools"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      <p className="facts">
        {counted(tools.length, 'tool')} · ≈ {counted(tokens, 'token')}
      </p>
    </>
  );
  return (
    <>
      <Sidebar label="Tools" top={search}>
        {[...new Set(matches.map(groupOf))].map((group) => (
          <section key={group} aria-label={group}>
            <h2 className="label">{group}</h2>
            {matches
              .filter((tool) => groupOf(tool) === group)
              .map((tool) => (
                <SidebarLink
                  key={tool.name}
                  href={linkTo('tools', tool.name)}
                  isCurrent={tool === current}
                  isStop={tool === stop}
                >
                  <span className="entry-note">
                    <code className="entry-title">{tool.name}</code>
                    {enabled?.includes(tool.name) === false && <span className="badge plain">disabled</span>}
                  </span>
                  <span className="entry-text">{tool.description}</span>
                </SidebarLink>
              ))}
          </section>
        ))}
        {matches.length === 0 && <p className="hint">No tool matches.</p>}
      </Sidebar>
      <main className="pane">
        {current ? (
          <ToolPane key={current.name} tool={current} {...props} />
        ) : (
          <Empty icon="tool" title="The agent has no tools" />
        )}
      </main>
    </>
  );
}
