import type { ReactNode } from 'react';

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s"{}[\],:]+/g;
const MAX_LINE_CHARS = 36;

export const opens = (token: string): boolean => token === '{' || token === '[';
export const closes = (token: string): boolean => token === '}' || token === ']';

/** JSON is shown from its text, not from the parsed value, so that long numbers and the order of keys stay as they are. */
export function tokensOf(json: string): string[] {
  return json.match(JSON_TOKEN) ?? [];
}

export function isObjectOrList(text: string): boolean {
  try {
    return /^\s*[{[]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

export function coloured(json: string): ReactNode[] {
  const tokens = tokensOf(json);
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
