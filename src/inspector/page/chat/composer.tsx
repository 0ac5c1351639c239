import type { FormEvent, ReactNode } from 'react';
import { useAction } from '../data/use-request';
import { store, useStored } from '../data/use-stored';
import { Icon } from '../parts/icon';
import { ErrorNotice } from '../parts/notices';
import { TextArea } from '../parts/text-area';
import { StopButton } from '../timeline/timeline';

interface Props {
  /** Where the unsent text is kept. */
  draftKey: string;
  hasPending: boolean;
  send(text: string): Promise<unknown>;
  /** Present while a run is under way. */
  stop?(): Promise<unknown>;
}

export function Composer({ draftKey, hasPending, send, stop }: Props): ReactNode {
  const [text, setText] = useStored(draftKey, '');
  const { perform, error } = useAction();

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (stop || text.trim() === '') return;
    // What was typed while the message was on its way stays.
    perform(() => send(text).then(() => store<string>(draftKey, (typed) => typed!.replace(text, ''))));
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
        {stop ? (
          <StopButton stop={stop} />
        ) : (
          <button className="primary" aria-label="Send">
            <Icon name="send" />
          </button>
        )}
      </form>
    </div>
  );
}
