import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';

interface Props extends Omit<ComponentProps<'textarea'>, 'onChange'> {
  onChange(text: string): void;
}

/** Enter submits its form, and Shift+Enter starts a line. */
export function TextArea({ onChange, ...props }: Props): ReactNode {
  return <textarea rows={1} onKeyDown={submitOnEnter} onChange={({ target }) => onChange(target.value)} {...props} />;
}

/** Enter starts a line, and Ctrl+Enter submits its form. */
export function JsonArea({ className = '', ...props }: Props): ReactNode {
  return (
    <TextArea
      className={`json ${className}`}
      spellCheck={false}
      onKeyDown={(event) => (event.ctrlKey || event.metaKey) && submitOnEnter(event)}
      {...props}
    />
  );
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}
