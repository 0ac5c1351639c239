import { useState } from 'react';
import type { FormEvent, ReactNode } from 'react';
import type { Run } from '../../protocol';
import { useAction } from '../data/use-request';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { TextArea } from '../parts/text-area';
import { StopButton } from '../timeline/timeline';

interface Props {
  running: Run | undefined;
  hasPending: boolean;
  send(text: string): Promise<unknown>;
}

export function Composer({ running, hasPending, send }: Props): ReactNode {
  const [text, setText] = useState('');
  const { perform, error } = useAction();

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (running || text.trim() === '') return;
    // What was typed while the message was on its way stays.
    perform(() => send(text).then(() => setText((typed) => typed.replace(text, ''))));
  }

  return (
    <div className="composer column">
      <ErrorNotice error={error} />
      <form onSubmit={submit}>
        <TextArea
          aria-label="Message"
          placeholder={hasPending ? 'A new message denies the calls that wait' : 'Message the agent'}
          value={text}
          onChange={setText}
        />
        {running ? (
          <StopButton run={running} />
        ) : (
          <button className="primary" aria-label="Send">
            <Icon name="send" />
          </button>
        )}
      </form>
    </div>
  );
}
