import { useId, useState } from 'react';
import type { ReactNode } from 'react';
import type { Decision, PendingCall } from '../../../../messages/approval';
import type { ToolView } from '../../protocol';
import { useAction } from '../data/use-request';
import { Json } from '../parts/code';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { ArgumentsForm } from './arguments-form';
import type { Draft } from './arguments-form';
import { readObject } from './read-object';

interface Props {
  call: PendingCall;
  tools: ToolView[];
  decide(decision: Decision): Promise<unknown>;
}

/** Nothing here takes the focus by itself, so that a key meant for something else approves nothing. */
export function Approval({ call, tools, decide }: Props): ReactNode {
  const id = useId();
  const [draft, setDraft] = useState<Draft>();
  const [reason, setReason] = useState('');
  const { perform, error } = useAction();
  const answer = (decision: Decision): void => perform(() => decide({ ...decision, by: 'inspector' }));
  const approveEdited = (text: string): void => {
    const read = readObject(text);
    if (read.problem === undefined) answer({ approve: true, args: read.value });
    else perform(() => Promise.reject({ message: read.problem }));
  };
  // A call that the provider runs has no schema here, and cannot be edited.
  const schema = tools.find(({ name }) => name === call.name)?.parameters;

  return (
    <section className="approval" aria-label={`Approval of ${call.name}`}>
      <h2>
        <Icon name="approval" />{' '}
        <span>
          <code>{call.name}</code> waits for your approval
        </span>
      </h2>
      {draft !== undefined && schema ? (
        <ArgumentsForm {...{ id, schema, draft }} onChange={setDraft} onSubmit={approveEdited}>
          <button className="primary">Approve with edits</button>
          <button type="button" onClick={() => setDraft(undefined)}>
            Cancel
          </button>
        </ArgumentsForm>
      ) : (
        <>
          <Json value={call.args} />
          <div className="actions">
            <button className="primary" onClick={() => answer({ approve: true })}>
              Approve
            </button>
            {schema && <button onClick={() => setDraft(call.args)}>Edit</button>}
            <form
              onSubmit={(event) => {
                event.preventDefault();
                answer({ approve: false, reason: reason.trim() || undefined });
              }}
            >
              <input
                aria-label="Reason for denying"
                placeholder="Reason (optional)"
                value={reason}
                onChange={({ target }) => setReason(target.value)}
              />
              <button className="danger">Deny</button>
            </form>
          </div>
        </>
      )}
      <ErrorNotice error={error} />
    </section>
  );
}
