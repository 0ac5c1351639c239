import type { ReactNode } from 'react';
import { counted } from '../../../counted';
import type { Change, ModelStep, Step, ToolStep } from '../../protocol';
import { Code, ContentView, Labelled } from '../parts/code';
import { ErrorNotice } from '../parts/notices';

export function StepDetails({ step }: { step: Step }): ReactNode {
  return (
    <div className="details">
      {step.kind === 'model' && <ModelDetails step={step} />}
      {step.kind === 'tool' && <ToolDetails step={step} />}
      {step.kind === 'state' && <Changes label="State changes" changes={step.changes} />}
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
        <Text label={repeated > 0 ? `Sent, after ${counted(repeated, 'message')} as before` : 'Sent'} text={messages} />
        <Text label="Tools offered" text={tools} />
      </div>
      <div className="side">
        <Text label="Reasoning" text={reasoning} />
        <Text label="Reply" text={text} />
        <Text label="Calls and other fields" text={extras} />
        <Text label="Finish" text={step.finish} />
        <Text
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
        <Text label="Arguments" text={step.args} />
        <Changes label="Edits" changes={step.edits} />
        <Changes label="Repairs" changes={step.repairs} />
      </div>
      <div className="side">
        <Text label="Progress" text={step.progress.join('\n')} />
        {step.result !== undefined && (
          <Labelled label="Result">
            <ContentView content={step.result} />
          </Labelled>
        )}
        <Text label="Artifact, hidden from the model" text={step.artifact} />
      </div>
    </>
  );
}

function Text({ label, text }: { label: string; text: string | undefined }): ReactNode {
  return (
    text && (
      <Labelled label={label}>
        <Code text={text} />
      </Labelled>
    )
  );
}

function Changes({ label, changes }: { label: string; changes: Change[] }): ReactNode {
  if (changes.length === 0) return null;
  return (
    <Labelled label={label}>
      <ul className="code changes">
        {changes.map(({ path, before, after }, index) => (
          <li key={index}>
            <span className="key">{path}</span> {before === undefined ? <i>absent</i> : <del>{before}</del>} →{' '}
            {after === undefined ? <i>absent</i> : <ins>{after}</ins>}
          </li>
        ))}
      </ul>
    </Labelled>
  );
}
