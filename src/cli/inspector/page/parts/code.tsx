import { memo } from 'react';
import type { ReactNode } from 'react';
import type { Content } from '../../../../messages/message';

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s"{}[\],:]+/g;
const RASTER_IMAGE = /^data:image\/(png|jpeg|gif|webp|avif);base64,[a-z\d+/=]+$/i;
/** These make text read in another order than it runs in. */
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;
const MAX_COLOURED_CHARS = 50_000;
const MAX_LINE_CHARS = 36;

const opens = (token: string): boolean => token === '{' || token === '[';
const closes = (token: string): boolean => token === '}' || token === ']';

/** Text as it is, or indented and coloured if it is a JSON object or list. */
export const Code = memo(function Code({ text }: { text: string }): ReactNode {
  const visible = text.replace(DIRECTION_MARKS, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
  return <pre className="code">{text.length <= MAX_COLOURED_CHARS && isJson(text) ? coloured(visible) : visible}</pre>;
});

export function Json({ value }: { value: unknown }): ReactNode {
  return <Code text={JSON.stringify(value) ?? ''} />;
}

/** An image is shown only if it is raster data: another could carry a script or call a server. */
export function ContentView({ content }: { content: Content }): ReactNode {
  if (typeof content === 'string') return <Code text={content} />;
  return content.map((part, index) => {
    if (part.type === 'text') return <Code key={index} text={part.text} />;
    if (RASTER_IMAGE.test(part.url))
      return <img key={index} className="picture" src={part.url} alt="An image in the message" />;
    return <Code key={index} text={`Image, not loaded: ${part.url}`} />;
  });
}

export function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="labelled" role="group" aria-label={label}>
      <div className="label" aria-hidden="true">
        {label}
      </div>
      {children}
    </div>
  );
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

/** It works on the text, not on the parsed value, so that long numbers and the order of keys stay as they are. */
function coloured(json: string): ReactNode[] {
  const tokens = json.match(JSON_TOKEN) ?? [];
  // What follows the bracket and each comma, for every object or list that is open.
  const gaps: string[] = [];
  return tokens.map((token, index) => {
    if (opens(token)) {
      gaps.push(fitsOneLine(tokens, index) ? ' ' : `\n${'  '.repeat(Math.min(gaps.length + 1, 40))}`);
      return closes(tokens[index + 1]) ? token : token + gaps.at(-1);
    }
    if (closes(token)) {
      const gap = gaps.pop()!.replace(/ {2}$/, '');
      return opens(tokens[index - 1]) ? token : gap + token;
    }
    if (token === ',') return token + gaps.at(-1);
    if (token === ':') return ': ';
    const kind = tokens[index + 1] === ':' ? 'key' : token.startsWith('"') ? 'string' : 'literal';
    return (
      <span key={index} className={kind}>
        {token}
      </span>
    );
  });
}

function fitsOneLine(tokens: string[], start: number): boolean {
  for (let index = start + 1, length = 0; length < MAX_LINE_CHARS && !opens(tokens[index]); index++) {
    if (closes(tokens[index])) return true;
    length += tokens[index].length;
  }
  return false;
}
