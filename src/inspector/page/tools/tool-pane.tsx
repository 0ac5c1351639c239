import { useRef, useState } from 'react';
import type { ReactNode } from 'react';
import { counted } from '../../../cli/counted';
import type { ToolView } from '../../protocol';
import type { ViewProps } from '../data/view-props';
import { ask } from '../data/ask';
import { useAction } from '../data/use-request';
import { useStored } from '../data/use-stored';
import { ArgumentsForm } from '../forms/arguments-form';
import type { Draft } from '../forms/arguments-form';
import { Choice } from '../parts/choice';
import { Code } from '../parts/code';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { Timeline } from '../timeline/timeline';

export function ToolPane({ tool, runs, context, scope, enabled }: ViewProps & { tool: ToolView }): ReactNode {
  const { name, description, parameters } = tool;
  const [draft, setDraft] = useStored<Draft>(`draft:${name}`, null);
  const [runId, setRunId] = useStored(`run:${scope}${name}`, '');
  const [tab, setTab] = useState<'Result' | 'Schema'>(runId ? 'Result' : 'Schema');
  const { perform, error } = useAction();
  const panel = useRef<HTMLDivElement>(null);
  const run = runs.find(({ id }) => id === runId);
  const step = run?.steps[0];

  function call(args: string, isExact: boolean): void {
    if (run?.status === 'running') return;
    perform(async () => {
      setRunId(await ask('call', { name, args, isExact, context }));
      setTab('Result');
      panel.current?.scrollIntoView({ block: 'nearest' });
    });
  }

  return (
    <div className="tool-pane">
      <header>
        <p className="label">{tool.toolkit}</p>
        <h1>{name}</h1>
        <p className="description">{description}</p>
        <p className="badges">
          {enabled?.includes(name) === false && <span className="badge bad">disabled in this context</span>}
          {tool.traits.map((trait) => (
            <span key={trait} className={trait.endsWith('approval') ? 'badge warning' : 'badge plain'}>
              {trait}
            </span>
          ))}
          <span className="badge plain">≈ {counted(tool.tokens, 'token')}</span>
        </p>
      </header>
      <div className="card">
        <ArgumentsForm
          schema={parameters}
          draft={draft}
          problems={error ? error.problems : step?.kind === 'tool' ? step.problems : undefined}
          onChange={setDraft}
          onSubmit={call}
        >
          <button className="primary" aria-disabled={run?.status === 'running'}>
            <Icon name="run" /> Run
          </button>
        </ArgumentsForm>
        <ErrorNotice error={error} />
      </div>
      <div className="card outcome" ref={panel}>
        <div className="heading-row">
          <h2>{tab === 'Schema' ? 'What the model sees' : 'Last run'}</h2>
          <Choice label="Panel" options={['Schema', 'Result']} value={tab} onChange={setTab} />
        </div>
        {tab === 'Schema' && <Code text={JSON.stringify({ name, description, parameters })} />}
        {tab === 'Result' && !run && <p className="hint">Run the tool to see its result.</p>}
        {tab === 'Result' && run && <Timeline key={run.id} run={run} context={context} />}
      </div>
    </div>
  );
}
