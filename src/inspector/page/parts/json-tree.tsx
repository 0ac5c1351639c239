import { useMemo, useState } from 'react';
import type { ReactNode } from 'react';
import { counted } from '../../../cli/counted';
import { size } from './figures';
import { closes, opens, tokensOf } from './json-text';

/** A value in a JSON text: one token, or the members between two brackets. */
interface Node {
  key?: string;
  token: string;
  length: number;
  members: Node[];
}

interface Props {
  node: Node;
  /** Shows a text that is too long for its line. */
  showText(text: string): ReactNode;
}

const PAGE = 100;
const MAX_LINE_CHARS = 200;

/** A large JSON text. Only what has been unfolded is drawn. */
export function JsonTree({ json, showText }: { json: string } & Pick<Props, 'showText'>): ReactNode {
  const root = useMemo(() => parse(json), [json]);
  return (
    <div className="code tree">
      <Members node={root} showText={showText} />
    </div>
  );
}

function Members({ node: { members }, showText }: Props): ReactNode {
  const [count, setCount] = useState(PAGE);
  return (
    <ul>
      {members.slice(0, count).map((node, index) => (
        <li key={index}>
          <Member node={node} label={node.key ?? index} showText={showText} />
        </li>
      ))}
      {members.length > count && (
        <li>
          <button type="button" className="quiet small repeats" onClick={() => setCount(count * 3)}>
            Show more of {counted(members.length, 'item')}
          </button>
        </li>
      )}
    </ul>
  );
}

function Member({ node, label, showText }: Props & { label: string | number }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { token, members, length } = node;
  const key = <span className="key">{label}</span>;
  if (members.length === 0 && length <= MAX_LINE_CHARS) {
    return (
      <>
        {key}:{' '}
        <span className={token.startsWith('"') ? 'string' : 'literal'}>{{ '{': '{}', '[': '[]' }[token] ?? token}</span>
      </>
    );
  }
  const glimpse = members
    .slice(0, 4)
    .filter((member) => member.key || !opens(member.token))
    .map((member) => `${member.key ? `${member.key}: ` : ''}${opens(member.token) ? '…' : member.token.slice(0, 40)}`);
  const count = opens(token) && `${counted(members.length, token === '{' ? 'key' : 'item')}, `;
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {key}{' '}
        <span className="facts">
          {count}
          {size(length)}
        </span>{' '}
        <span className="preview">{opens(token) ? `${token} ${glimpse.join(', ')}` : token.slice(0, 120)}</span>
      </summary>
      {isOpen && (opens(token) ? <Members node={node} showText={showText} /> : showText(String(JSON.parse(token))))}
    </details>
  );
}

function parse(json: string): Node {
  const top: Node = { token: '[', length: 0, members: [] };
  const open = [top];
  let key: string | undefined;
  tokensOf(json).forEach((token, index, tokens) => {
    for (const node of open) node.length += token.length;
    if (closes(token)) open.pop();
    else if (tokens[index + 1] === ':') key = token;
    else if (token !== ',' && token !== ':') {
      const node: Node = { key, token, length: token.length, members: [] };
      open.at(-1)!.members.push(node);
      key = undefined;
      if (opens(token)) open.push(node);
    }
  });
  return top.members[0];
}
