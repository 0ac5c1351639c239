import type { ReactNode } from 'react';
import type { ViewProps } from '../data/view-props';
import { linkTo } from '../data/route';
import { moment } from '../parts/figures';
import { Empty } from '../parts/notices';
import { Sidebar, SidebarLink } from '../parts/sidebar';
import { pastStatus, Status } from '../parts/status';
import { Timeline } from './timeline';

export function RunsView({ runs, context, item }: ViewProps): ReactNode {
  const current = runs.find(({ id }) => id === item) ?? runs.at(-1);
  if (!current) {
    return (
      <main className="pane">
        <Empty icon="logo" title="No runs yet">
          <p>Run a tool or send a message, and its timeline appears here.</p>
        </Empty>
      </main>
    );
  }
  return (
    <>
      <Sidebar label="Runs" top={<h2>Runs</h2>}>
        {runs.toReversed().map((run) => (
          <SidebarLink key={run.id} href={linkTo('runs', run.id)} isCurrent={run === current} isStop={run === current}>
            <span className="entry-title">{run.title}</span>
            <span className="entry-note">
              {moment(run.startedAt)} <Status of={pastStatus(run.status, run)} />
            </span>
          </SidebarLink>
        ))}
      </Sidebar>
      <main className="pane">
        <div className="column">
          <Timeline key={current.id} run={current} context={context} />
          {current.threadId !== undefined && <a href={linkTo('chat', current.threadId)}>Open the thread</a>}
        </div>
      </main>
    </>
  );
}
