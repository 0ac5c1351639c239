import { useState } from 'react';
import type { ReactNode } from 'react';
import { counted } from '../../../counted';
import type { Run, Step, ToolView } from '../../protocol';
import { ask } from '../data/ask';
import { useAction } from '../data/use-request';
import { Approval } from '../forms/approval';
import { duration } from '../parts/figures';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { Status } from '../parts/status';
import { StepDetails } from './step-details';

interface Props {
  run: Run;
  tools: ToolView[];

  /** Gets the run that a decision on a form's call started. */
  onDecided?(runId: string): void;
}

export function Timeline({ run, tools, onDecided }: Props): ReactNode {
  const { steps, pending, error } = run;
  const span = run.ms ?? Math.max(1, ...steps.map(({ at, ms = 0 }) => (at + ms) * 1.25));
  const tokens = tokensOf(steps);
  const facts = [
    run.ms !== undefined && duration(run.ms),
    run.thread && counted(steps.filter(({ kind }) => kind === 'model').length, 'model call'),
    run.thread && counted(steps.filter(({ kind }) => kind === 'tool').length, 'tool call'),
    tokens,
    run.stopReason && !['answer', 'approval'].includes(run.stopReason) && `stop reason: ${run.stopReason}`,
  ];
  // A call from a form has few steps, so they start open, unless an approval shows the same arguments.
  const isOpen = !run.thread && run.stopReason !== 'approval';
  const isErrorOnShow = isOpen && steps.some((step) => step.error?.detail === error?.detail);

  return (
    <section className="run" aria-label={`Run: ${run.title}`}>
      <header>
        <h2>{run.title}</h2>
        <span role="status">
          <Status of={run.status} />
        </span>
        {run.status === 'running' && <StopButton run={run} />}
        <p className="facts">{facts.filter(Boolean).join(' · ')}</p>
      </header>
      <ol className="steps">
        {steps.map((step) => (
          <StepRow key={`${step.index} ${isOpen}`} step={step} span={span} isOpen={isOpen} />
        ))}
      </ol>
      {run.omitted > 0 && <p className="hint">{counted(run.omitted, 'later step')} not kept.</p>}
      {!isErrorOnShow && <ErrorNotice error={error} />}
      {pending && (
        <Approval
          call={pending}
          tools={tools}
          decide={(decision) => ask('decide', { runId: run.id, decision }).then(onDecided)}
        />
      )}
    </section>
  );
}

export function StopButton({ run }: { run: Run }): ReactNode {
  const { perform } = useAction();
  return (
    <button type="button" className="small" onClick={() => perform(() => ask('stop', { runId: run.id }))}>
      <Icon name="stop" /> Stop
    </button>
  );
}

function StepRow({ step, span, isOpen: startsOpen }: { step: Step; span: number; isOpen: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const { kind, at, ms = span - at, error } = step;
  const status = error ? 'error' : kind === 'tool' ? step.status : step.ms === undefined ? 'running' : 'success';
  const note =
    kind === 'state'
      ? counted(step.changes.length, 'change')
      : kind === 'model'
        ? tokensOf([step])
        : step.tokens !== undefined && `≈ ${counted(step.tokens, 'token')}`;
  return (
    <li className={`step ${kind} is-${status}`}>
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <Icon name={kind} />
          <span className="step-name">
            <code>{kind === 'state' ? 'state' : step.name}</code>
            {kind === 'tool' && step.repairs.length > 0 && <span className="badge busy">repaired</span>}
            {status !== 'success' && <Status of={status} />}
          </span>
          <span className="facts">{note}</span>
          <span className="time">{kind !== 'state' && step.ms !== undefined && duration(step.ms)}</span>
          <span className="track">
            <span
              className="bar"
              style={{ left: `min(${(at / span) * 100}%, 100% - 4px)`, width: `${(ms / span) * 100}%` }}
            />
          </span>
        </summary>
        {isOpen && <StepDetails step={step} />}
      </details>
    </li>
  );
}

/** What the provider counted, or nothing if it reported no count. */
function tokensOf(steps: Step[]): string | false {
  const usages = steps.flatMap((step) => (step.kind === 'model' && step.usage) || []);
  const [input, output] = (['inputTokens', 'outputTokens'] as const).map((key) =>
    usages.reduce((sum, usage) => sum + (usage[key] ?? 0), 0),
  );
  return input + output > 0 && `${input.toLocaleString('en')} → ${counted(output, 'token')}`;
}
