import type { ReactNode } from 'react';
import type { Verdict, WaitingCall } from '../../protocol';
import { useAction } from '../data/use-request';
import { useStored } from '../data/use-stored';
import { Code } from '../parts/code';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { ArgumentsForm } from './arguments-form';
import type { Draft } from './arguments-form';
import { entryOf } from './entry-of';

interface Props {
  call: WaitingCall;
  /** Sets its drafts apart from those of a call with the same id elsewhere. */
  place: string;
  answer(verdict: Verdict): Promise<unknown>;
}

/** Nothing here takes the focus by itself, so that a key meant for something else approves nothing. */
export function Waiting({ call, place, answer }: Props): ReactNode {
  const { name, args, kind, within, schema } = call;
  const key = JSON.stringify([place, call.id, kind, name, args]);
  const [draft, setDraft] = useStored<Draft>(`edit:${key}`, null);
  const [reason, setReason] = useStored(`reason:${key}`, '');
  const { perform, error } = useAction();
  const say = (verdict: Verdict): void => perform(() => answer(verdict).then(() => (setDraft(null), setReason(''))));
  const form = { draft, problems: error?.problems, onChange: setDraft };
  const isExternal = kind === 'external';

  const refusal = (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        say({ kind: isExternal ? 'fail' : 'deny', reason });
      }}
    >
      <input
        aria-label={isExternal ? 'Reason for failing' : 'Reason for denying'}
        placeholder="Reason (optional)"
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
      <button className="danger">{isExternal ? 'Fail' : 'Deny'}</button>
    </form>
  );
  return (
    <section className="approval" aria-label={`${isExternal ? 'Answer to' : 'Approval of'} ${name}`}>
      <h2>
        <Icon name="approval" />
        <span>
          <code>{name}</code> waits for {isExternal ? 'its result' : 'your approval'}
        </span>
        {within && <span className="badge plain">inside another call</span>}
      </h2>
      {(isExternal || draft === null || !schema) && <Code text={JSON.stringify(args)} />}
      {isExternal ? (
        <>
          <ArgumentsForm
            {...form}
            title="Answer"
            schema={{ properties: { result: schema ?? {} }, required: schema && ['result'] }}
            root={schema}
            onSubmit={(result) => say({ kind: 'answer', result })}
          >
            <button className="primary">Answer</button>
          </ArgumentsForm>
          <div className="actions">{refusal}</div>
        </>
      ) : draft !== null && schema ? (
        <ArgumentsForm {...form} schema={schema} onSubmit={(edited) => say({ kind: 'approve', args: edited })}>
          <button className="primary">Approve with edits</button>
          <button type="button" onClick={() => setDraft(null)}>
            Cancel
          </button>
        </ArgumentsForm>
      ) : (
        <div className="actions">
          <button className="primary" onClick={() => say({ kind: 'approve' })}>
            Approve
          </button>
          {schema && <button onClick={() => setDraft(entryOf(args, schema, schema))}>Edit</button>}
          {refusal}
        </div>
      )}
      <ErrorNotice error={error} />
    </section>
  );
}
