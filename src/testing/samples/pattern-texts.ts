import { toRegExp } from '../../schema/structure/formats';

/** Writes one part of a pattern. `pick(n)` chooses among n ways, and `stretch` is added to each repetition. */
type Writer = (how: { pick(count: number): number; stretch: number; groups: string[] }) => string;

const TOKENS =
  /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{.*?\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)|\((?:\?(?:<?[=!]|:|<.*?>))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{(\d+)(,(\d*))?\})/;
const COMMON = [...'abcxyzABCXYZ1234567890_-.!@#$%&*+ '];
const ATTEMPTS = 200;
const LONGEST = 100_000;

/**
 * Texts built along a regular expression, the plainest first. Look-arounds are not followed, only met by chance in
 * the later, varied texts, so the caller must test each one.
 */
export function* patternTexts(pattern: string, minLength: number): Generator<string> {
  const write = parse(pattern);
  let seed = 1;
  const vary = (count: number): number => (seed = (seed * 48271) % 2147483647) % count;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const pick = attempt < 2 ? (): number => 0 : vary;
    const stretch = attempt < 2 ? attempt * minLength : vary(minLength + 12);
    const text = write({ pick, stretch, groups: [] });
    yield text;
    // Without an anchor at its end, a pattern allows more text.
    if (text.length < minLength) yield text.padEnd(minLength, 'a');
  }
}

function parse(pattern: string): Writer {
  const tokens: string[] = pattern.match(TOKENS) ?? [];
  let groupCount = 0;

  function alternatives(): Writer {
    const branches: Writer[][] = [[]];
    for (let token = tokens.shift(); token !== undefined && token !== ')'; token = tokens.shift()) {
      const sequence = branches.at(-1)!;
      if (token === '|') branches.push([]);
      else sequence.push(QUANTIFIER.test(token) ? repeated(sequence.pop()!, token) : atom(token));
    }
    return (how) => branches[how.pick(branches.length)].reduce((text, write) => text + write(how), '');
  }

  function atom(token: string): Writer {
    if (/^(\^|\$|\\[bB])$/.test(token)) return () => '';
    if (/^\\[1-9]$/.test(token)) return ({ groups }) => groups[Number(token[1])] ?? '';
    if (!token.startsWith('(')) return character(token);
    const isLookAround = /[=!]$/.test(token);
    const group = isLookAround || token === '(?:' ? 0 : ++groupCount;
    const inner = alternatives();
    return isLookAround ? () => '' : (how) => (how.groups[group] = inner(how));
  }

  return alternatives();
}

function repeated(write: Writer, quantifier: string): Writer {
  const [sign, from, range, to] = QUANTIFIER.exec(quantifier)!;
  const least = Number(from ?? sign === '+');
  const most = sign === '?' ? 1 : from && !range ? least : Number(to || Infinity);
  return (how) => {
    const count = Math.min(most, Math.max(least, how.stretch));
    let text = '';
    // Only the outermost repetition stretches, or nested ones would multiply.
    const inner = most > 1 ? { ...how, stretch: 0 } : how;
    for (let index = 0; index < Math.min(count, LONGEST) && text.length < LONGEST; index++) text += write(inner);
    return text;
  };
}

function character(token: string): Writer {
  if (token !== '.' && [...token].length === 1) return () => token;
  const test = toRegExp(`^${token}$`);
  const choices = COMMON.filter((choice) => test.test(choice));
  for (let code = 0; choices.length === 0 && code < 0x20000; code++) {
    if (test.test(String.fromCodePoint(code))) choices.push(String.fromCodePoint(code));
  }
  return ({ pick }) => choices[pick(choices.length)] ?? '';
}
