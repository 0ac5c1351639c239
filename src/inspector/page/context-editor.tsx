import { useRef, useState } from 'react';
import type { FormEvent, ReactNode } from 'react';
import type { Fields } from '../protocol';
import { ask } from './data/ask';
import { useAction } from './data/use-request';
import { readObject } from './forms/read-object';
import { Icon } from './parts/icon';
import { ErrorNotice } from './parts/notices';
import { JsonArea } from './parts/text-area';

export function ContextEditor({ context, onChange }: { context: Fields; onChange(context: Fields): void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [text, setText] = useState('');
  const { perform, error } = useAction();

  function open(): void {
    setText(JSON.stringify(context, null, 2));
    perform(async () => dialog.current!.showModal());
  }

  function save(event: FormEvent): void {
    event.preventDefault();
    perform(async () => {
      const read = readObject(text);
      if (read.problem !== undefined) throw { message: read.problem };
      await ask('admit', { context: read.value });
      onChange(read.value);
      dialog.current!.close();
    });
  }

  return (
    <>
      <button onClick={open} aria-label="Context">
        <Icon name="context" /> <span className="wide-only">Context</span>
        <span className="badge plain">{Object.keys(context).length}</span>
      </button>
      <dialog ref={dialog} aria-label="Context">
        <form onSubmit={save}>
          <h2>Context</h2>
          <p className="hint">Who is asking. Your tools get it with every call, and the model never sees it.</p>
          <JsonArea className="tall" aria-label="Context as JSON" value={text} onChange={setText} />
          <ErrorNotice error={error} />
          <div className="actions">
            <button className="primary">Save</button>
            <button type="button" onClick={() => dialog.current!.close()}>
              Cancel
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
