import type { ReactNode } from 'react';
import type { Thread } from '../../../../index';
import type { Run } from '../../protocol';
import { Code, ContentView, Labelled } from '../parts/code';
import { Icon } from '../parts/icon';
import { Status } from '../parts/status';
import { itemsOf } from './transcript-items';
import type { CallItem } from './transcript-items';

export function Transcript({ thread, live }: { thread: Thread | null | undefined; live: Run | undefined }): ReactNode {
  return itemsOf(thread?.messages ?? [], live).map((item, index) => {
    if (item.kind === 'user') {
      const { content } = item;
      return (
        <div key={index} className="from-user">
          {typeof content === 'string' ? content : <ContentView content={content} />}
        </div>
      );
    }
    if (item.kind === 'model') {
      return (
        (item.text || item.reasoning) && (
          <div key={index} className="from-model">
            {item.reasoning && (
              <details className="reasoning">
                <summary>Reasoning</summary>
                <p>{item.reasoning}</p>
              </details>
            )}
            {item.text}
          </div>
        )
      );
    }
    const isPending = !live && thread?.pending.some(({ id }) => id === item.callId);
    const isDenied = thread?.decisions[item.callId]?.approve === false;
    return <Call key={index} {...item} status={isPending ? 'approval' : isDenied ? 'denied' : item.status} />;
  });
}

function Call({ name, args, status, result, progress }: CallItem): ReactNode {
  return (
    <details className="call">
      <summary>
        <Icon name="tool" />
        <code>{name}</code>
        <span className="preview">{(status === 'running' && progress) || args.slice(0, 200)}</span>
        <Status of={status} />
      </summary>
      <div className="details">
        <Labelled label="Arguments">
          <Code text={args} />
        </Labelled>
        {result !== undefined && (
          <Labelled label="Result">
            <ContentView content={result} />
          </Labelled>
        )}
      </div>
    </details>
  );
}
