import { useState } from 'react';
import type { ReactNode } from 'react';
import { counted } from '../../../cli/counted';
import type { Fields, Run, Step } from '../../protocol';
import { ask } from '../data/ask';
import { useAction } from '../data/use-request';
import { Waiting } from '../forms/waiting';
import { duration } from '../parts/figures';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { LOOKS, Marks, marksOf, pastStatus, Status } from '../parts/status';
import { StepDetails } from './step-details';

export function Timeline({ run, context }: { run: Run; context: Fields }): ReactNode {
  const { steps, pending, error } = run;
  const isChat = run.threadId !== undefined;
  const span = run.ms ?? Math.max(1, ...steps.map(({ at, ms = 0 }) => (at + ms) * 1.25));
  const tokens = tokensOf(steps);
  const facts = [
    run.ms !== undefined && duration(run.ms),
    isChat && counted(steps.filter(({ kind }) => kind === 'model').length, 'model call'),
    isChat && counted(steps.filter(({ kind }) => kind === 'tool').length, 'tool call'),
    tokens,
  ];
  // A call from a form has few steps, so they start open, unless an approval shows the same arguments.
  const isOpen = !isChat && !pending;
  const isErrorOnShow = isOpen && steps.some((step) => step.error?.detail === error?.detail);

  return (
    <section className="run" aria-label={`Run: ${run.title}`}>
      <header>
        <h2>{run.title}</h2>
        <span role="status">
          <Status of={pastStatus(run.status, run)} />
        </span>
        {run.status === 'running' && <StopButton stop={() => ask('stop', { runId: run.id, context })} />}
        <p className="facts">{facts.filter(Boolean).join(' · ')}</p>
      </header>
      <ol className="steps">
        {inOrder(steps).map((step) => (
          <StepRow key={`${step.index} ${isOpen}`} {...{ run, step, span, isOpen }} />
        ))}
      </ol>
      {run.omitted > 0 && <p className="hint">{counted(run.omitted, 'later step')} not kept.</p>}
      {!isErrorOnShow && <ErrorNotice error={error} />}
      {pending && (
        <Waiting
          call={pending}
          place={run.id}
          answer={(verdict) => ask('decide', { runId: run.id, verdict, context })}
        />
      )}
      {!isChat && run.status === 'external' && (
        <p className="hint">
          The call has passed its checks. Its method does not run: in a thread, somebody else would answer it.
        </p>
      )}
    </section>
  );
}

export function StopButton({ stop }: { stop(): Promise<unknown> }): ReactNode {
  const { perform } = useAction();
  return (
    <button type="button" className="small" onClick={() => perform(stop)}>
      <Icon name="stop" /> Stop
    </button>
  );
}

/** The calls inside a call stand below it, even where several scripts ran at once. */
function inOrder(steps: Step[]): Step[] {
  const inside = new Map<string | false, Step[]>();
  for (const step of steps) {
    const outer = step.kind === 'tool' && step.depth > 0 && step.callId.replace(/\/[^/]*$/, '');
    inside.set(outer, [...(inside.get(outer) ?? []), step]);
  }
  const below = (id: string | false): Step[] =>
    (inside.get(id) ?? []).flatMap((step) => [step, ...(step.kind === 'tool' ? below(step.callId) : [])]);
  return below(false);
}

function summaryOf(step: Step): { name: string; marks: string[]; note?: string | false } {
  switch (step.kind) {
    case 'state':
      return { name: 'state', marks: [], note: counted(step.changes.length, 'change') };
    case 'withheld':
      return {
        name: step.reason === 'length' ? 'compacted' : 'withheld',
        marks: [],
        note: counted(step.count, 'message'),
      };
    case 'model':
      return { name: step.name, marks: step.marks, note: tokensOf([step]) };
    case 'tool': {
      const marks = [...(step.repairs.length > 0 ? ['repaired'] : []), ...marksOf(step)];
      return { name: step.name, marks, note: step.tokens !== undefined && `≈ ${counted(step.tokens, 'token')}` };
    }
  }
}

function StepRow({
  run,
  step,
  span,
  isOpen: startsOpen,
}: {
  run: Run;
  step: Step;
  span: number;
  isOpen: boolean;
}): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const { kind, at, ms = span - at } = step;
  const status = 'status' in step ? pastStatus(step.status, run) : undefined;
  const { name, marks, note } = summaryOf(step);
  return (
    <li
      className={`step ${kind} is-${status ? LOOKS[status][0] : 'plain'}`}
      style={{ paddingLeft: kind === 'tool' ? step.depth * 18 : 0 }}
    >
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <Icon name={kind} />
          <span className="step-name">
            <code>{name}</code>
            {status && status !== 'success' && <Status of={status} />}
            <Marks marks={marks} />
          </span>
          <span className="facts">{note}</span>
          <span className="time">{status && step.ms !== undefined && duration(step.ms)}</span>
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
