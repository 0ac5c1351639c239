import { useState } from 'react';
import type { ReactNode } from 'react';
import type { CallView, ThreadItem } from '../../protocol';
import { Changes } from '../parts/changes';
import { Code, ContentView, Labelled, LabelledCode, LONG, spelledOut } from '../parts/code';
import { Icon } from '../parts/icon';
import { Markdown } from '../parts/markdown';
import { Marks, marksOf, Status } from '../parts/status';

/** @param progress The latest of each call that runs, by its id. */
export function Transcript({
  items,
  progress,
}: {
  items: ThreadItem[];
  progress: Map<string, string | undefined>;
}): ReactNode {
  return items.map((item, index) => {
    if (item.kind === 'tool') return <Call key={index} call={item} progress={progress.get(item.callId)} />;
    if (item.kind === 'note') return <Aside key={index} title={item.title} text={item.text} />;
    const marks = item.marks.length > 0 && (
      <p className="badges">
        <Marks marks={item.marks} />
      </p>
    );
    if (item.kind === 'user') {
      const { content } = item;
      return (
        <div key={index} className="from-user">
          {typeof content === 'string' && content.length <= LONG ? content : <ContentView content={content} />}
          {marks}
        </div>
      );
    }
    return (
      (item.text || item.reasoning || marks) && (
        <div key={index} className="from-model">
          {item.reasoning && <Aside title="Reasoning" text={item.reasoning} />}
          <Markdown text={item.text} />
          {marks}
        </div>
      )
    );
  });
}

function Aside({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <details className="reasoning">
      <summary>{title}</summary>
      {text.length <= LONG ? <p>{text}</p> : <Code text={text} />}
    </details>
  );
}

function Call({ call, progress }: { call: CallView; progress?: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { name, args, status, edits, result, depth } = call;
  return (
    <details
      className="call"
      style={{ marginLeft: depth * 20 }}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <Icon name="tool" />
        <code>{name}</code>
        <span className="preview">{spelledOut((status === 'running' && progress) || args.slice(0, 200))}</span>
        <Marks marks={marksOf(call)} />
        <Status of={status} />
      </summary>
      {isOpen && (
        <div className="details">
          <div className="side">
            <LabelledCode label="Arguments" text={args} />
            <Changes label="Edits" changes={edits} />
          </div>
          {result !== undefined && (
            <Labelled label="Result">
              <ContentView content={result} />
            </Labelled>
          )}
        </div>
      )}
    </details>
  );
}
