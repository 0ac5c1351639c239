import { useState } from 'react';
import type { ReactNode } from 'react';
import { counted } from '../../../counted';
import type { ViewProps } from '../app';
import { linkTo } from '../data/route';
import { Empty } from '../parts/notices';
import { Sidebar, SidebarLink } from '../parts/sidebar';
import { ToolPane } from './tool-pane';

export function ToolsView(props: ViewProps): ReactNode {
  const { tools, item, enabled } = props;
  const [query, setQuery] = useState('');
  const current = tools.find(({ name }) => name === item) ?? tools.at(0);
  const words = query.toLowerCase().split(/\s+/);
  const matches = tools.filter(({ name, toolkit, description }) =>
    words.every((word) => `${name} ${toolkit} ${description}`.toLowerCase().includes(word)),
  );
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
        {[...new Set(matches.map(({ toolkit }) => toolkit))].map((toolkit) => (
          <section key={toolkit} aria-label={toolkit}>
            <h2 className="label">{toolkit}</h2>
            {matches
              .filter((tool) => tool.toolkit === toolkit)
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
