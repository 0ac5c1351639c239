import type { ReactNode } from 'react';
import { counted } from '../../../cli/counted';
import type { ModelStep, Step, ToolStep, WithheldStep } from '../../protocol';
import { Changes } from '../parts/changes';
import { ContentView, Labelled, LabelledCode } from '../parts/code';
import { ErrorNotice } from '../parts/notices';

export function StepDetails({ step }: { step: Step }): ReactNode {
  return (
    <div className="details">
      {step.kind === 'model' && <ModelDetails step={step} />}
      {step.kind === 'tool' && <ToolDetails step={step} />}
      {step.kind === 'state' && <Changes label="State changes" changes={step.changes} />}
      {step.kind === 'withheld' && <WithheldDetails step={step} />}
      <ErrorNotice error={step.error} />
    </div>
  );
}

function ModelDetails({ step }: { step: ModelStep }): ReactNode {
  const { messages, repeated, tools, reasoning, text, extras, usage = {} } = step;
  const counts = Object.entries(usage).filter(([, count]) => count > 0);
  return (
    <>
      <div className="side">
        <LabelledCode
          label={repeated > 0 ? `Sent, after ${counted(repeated, 'message')} as before` : 'Sent'}
          text={messages}
        />
        <LabelledCode label="Tools offered" text={tools} />
      </div>
      <div className="side">
        <LabelledCode label="Requests that failed" text={step.failures.join('\n')} />
        <LabelledCode label="Reasoning" text={reasoning} />
        <LabelledCode label="Reply" text={text} />
        <LabelledCode label="Calls and other fields" text={extras} />
        <LabelledCode
          label="Tokens"
          text={counts.map(([kind, count]) => `${count} ${kind.replace('Tokens', '')}`).join(', ')}
        />
      </div>
    </>
  );
}

function ToolDetails({ step }: { step: ToolStep }): ReactNode {
  return (
    <>
      <div className="side">
        <LabelledCode label="Arguments" text={step.args} />
        <Changes label="Edits" changes={step.edits} />
        <Changes label="Repairs" changes={step.repairs} />
        <LabelledCode label="The method got" text={step.received !== step.args ? step.received : undefined} />
      </div>
      <div className="side">
        <LabelledCode label="Progress" text={step.progress.join('\n')} />
        {step.result !== undefined && (
          <Labelled label="Result">
            <ContentView content={step.result} />
          </Labelled>
        )}
        <LabelledCode label="Artifact, hidden from the model" text={step.artifact} />
      </div>
    </>
  );
}

function WithheldDetails({ step: { reason } }: { step: WithheldStep }): ReactNode {
  const why = reason === 'length' ? 'to save room' : 'since its provider refused them';
  return <p className="hint">The model no longer gets these messages whole, {why}. The thread keeps and marks them.</p>;
}
