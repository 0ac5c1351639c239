/** The first `length` UTF-16 units of a text, or one fewer where the cut would split a character. */
export function headOf(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);
}

/** A text shortened to about `length` characters, with an ellipsis where it was cut. */
export function excerpt(text: string, length: number): string {
  return text.length <= length ? text : `${headOf(text, length)}…`;
}
