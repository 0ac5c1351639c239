import { memo } from 'react';
import type { ReactNode } from 'react';
import ReactMarkdown from 'react-markdown';
import type { Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Code } from './code';
import { isObjectOrList } from './json-text';

const MAX_MARKDOWN_CHARS = 50_000;

const components: Components = {
  img: ({ alt, src }) => <code>{`Image, not loaded: ${[alt, src].filter(Boolean).join(' ')}`}</code>,
  a: ({ href = '', children }) =>
    /^https?:\/\//i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
};

/** A model's answer. HTML in it stays text, and nothing is loaded. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  if (text.length > MAX_MARKDOWN_CHARS || isObjectOrList(text)) return <Code text={text} />;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
