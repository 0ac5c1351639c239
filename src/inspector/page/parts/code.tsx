import { memo, useState } from 'react';
import type { ReactNode } from 'react';
import type { Content } from '../../../index';
import { size } from './figures';
import { coloured, isObjectOrList } from './json-text';
import { JsonTree } from './json-tree';

const RASTER_IMAGE = /^data:image\/(png|jpeg|gif|webp|avif);base64,[a-z\d+/=]+$/i;
/** These make text read in another order than it runs in. */
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;
/** A longer text is folded. */
export const LONG = 4000;

export function spelledOut(text: string): string {
  return text.replace(DIRECTION_MARKS, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** Text as it is, or indented and coloured if it is a JSON object or list. */
export const Code = memo(function Code({ text }: { text: string }): ReactNode {
  const [length, setLength] = useState(LONG);
  const [copied, setCopied] = useState<string>();
  const visible = spelledOut(text);
  const isJson = isObjectOrList(text);
  if (text.length <= LONG) return <pre className="code">{isJson ? coloured(visible) : visible}</pre>;
  return (
    <div className="long">
      {isJson ? (
        <JsonTree json={visible} showText={(inner) => <Code text={inner} />} />
      ) : (
        <pre className="code">{visible.slice(0, length)}</pre>
      )}
      <div className="actions">
        <span className="facts">{size(text.length)}</span>
        {!isJson && length < visible.length && (
          <button type="button" className="quiet small repeats" onClick={() => setLength(length * 4)}>
            Show more than the first {length.toLocaleString('en')}
          </button>
        )}
        <button
          type="button"
          className="quiet small"
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
        >
          {copied === text ? 'Copied' : 'Copy'}
        </button>
      </div>
    </div>
  );
});

/** An image is shown only if it is raster data: another could carry a script or call a server. */
export function ContentView({ content }: { content: Content }): ReactNode {
  if (typeof content === 'string') return <Code text={content} />;
  return content.map((part, index) => {
    if (part.type === 'text') return <Code key={index} text={part.text} />;
    if (RASTER_IMAGE.test(part.url))
      return <img key={index} className="picture" src={part.url} alt="An image in the message" />;
    const what = part.type === 'image' ? 'Image' : `File ${part.filename ?? part.mediaType}`;
    return <Code key={index} text={`${what}, not loaded: ${part.url}`} />;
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

/** Nothing for an empty text. */
export function LabelledCode({ label, text }: { label: string; text: string | undefined }): ReactNode {
  return (
    text && (
      <Labelled label={label}>
        <Code text={text} />
      </Labelled>
    )
  );
}
