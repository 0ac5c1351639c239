const FENCE = /^```[a-z]*\s*(?=[{[])/i;
/** What may follow a value without adding to it: white space, an empty string, or a chat template's end token. */
const FILLER = /\s+|""|null|<\/[\w:]+>|<\|\w+\|>/y;

/**
 * Undoes what servers and models do to JSON without losing any of it: a code fence, a raw line break in a string, a
 * trailing comma, and an empty or repeated value beside the real one. Gives nothing where the meaning is in doubt.
 */
export function mendJson(written: string): string | undefined {
  let text = written.trim();
  if (FENCE.test(text) && text.endsWith('```')) text = text.replace(FENCE, '').slice(0, -3);

  let mended: string | undefined;
  for (let at = 0; at < text.length;) {
    FILLER.lastIndex = at;
    if (FILLER.test(text)) {
      at = FILLER.lastIndex;
      continue;
    }
    const value = '{['.includes(text[at]) ? valueAt(text, at) : undefined;
    if (!value) return undefined;
    if (mended === undefined || mended === '{}') mended = value.text;
    else if (value.text !== mended && value.text !== '{}') return undefined;
    at = value.end;
  }
  return mended;
}

/** The object or list that starts here, without white space, or nothing if it never ends. */
function valueAt(source: string, start: number): { text: string; end: number } | undefined {
  const token = /[{}[\],:"]|[^\s{}[\],:"]+/g;
  const tokens: string[] = [];
  let depth = 0;
  token.lastIndex = start;
  for (let found = token.exec(source); found; found = token.exec(source)) {
    let [text] = found;
    if (text === '"') {
      let end = token.lastIndex;
      while (end < source.length && source[end] !== '"') end += source[end] === '\\' ? 2 : 1;
      token.lastIndex = end + 1;
      text = source.slice(found.index, end + 1).replace(/\\[^]|[\n\r\t]/g, escaped);
    } else if (text === '{' || text === '[') depth++;
    else if (text === '}' || text === ']') {
      if (tokens.at(-1) === ',' && !'{[,'.includes(tokens.at(-2)!)) tokens.pop();
      if (--depth === 0) return { text: tokens.join('') + text, end: token.lastIndex };
    } else if (text !== ',' && text !== ':') text += ' '; // So that `1 000` does not become one number.
    tokens.push(text);
  }
  return undefined;
}

function escaped(text: string): string {
  return text.length === 1 ? JSON.stringify(text).slice(1, -1) : text;
}
