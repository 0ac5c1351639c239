import type { KeyboardEvent } from 'react';

/** Enter submits a text area's form, and Shift+Enter starts a line. */
export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** For JSON, where Enter starts a line. */
export function submitOnControlEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.ctrlKey || event.metaKey) submitOnEnter(event);
}
