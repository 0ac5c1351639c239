import type { ReactNode } from 'react';
import type { Change } from '../../protocol';
import { Code, Labelled, spelledOut } from './code';

const MAX_LINE_CHARS = 500;

export function Changes({ label, changes }: { label: string; changes: Change[] }): ReactNode {
  if (changes.length === 0) return null;
  return (
    <Labelled label={label}>
      <ul className="code changes">
        {changes.map(({ path, before, after }, index) => (
          <li key={index}>
            <span className="key">{path}</span> {side(before, 'del')} → {side(after, 'ins')}
          </li>
        ))}
      </ul>
    </Labelled>
  );
}

function side(json: string | undefined, Tag: 'del' | 'ins'): ReactNode {
  if (json === undefined) return <i>absent</i>;
  return json.length > MAX_LINE_CHARS ? <Code text={json} /> : <Tag>{spelledOut(json)}</Tag>;
}
