const UNSPACED = '\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{scx=Hangul}\\p{sc=Thai}';
const LETTERS = /[\p{L}\p{N}\p{M}]+/gu;
const BY_SCRIPT = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, 'gu');
/** `getUser`, and `HTTPServer` but not `URLs`. */
export const CAMEL_HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const LATIN_ACCENTS = /(?<=[a-z])\p{M}+/gu;
/** No language stacks this many, and normalising a long run of them takes quadratic time. */
const EXCESS_MARKS = /([\p{M}\p{Grapheme_Extend}]{30})[\p{M}\p{Grapheme_Extend}]+/gu;
const ENGLISH_WORD = /^[a-z]{3,40}$/;
const IDEOGRAPH = /\p{sc=Han}/gu;
/** In pieces, since the segmenter takes quadratic time on some versions of Node. */
const IDEOGRAPHS = /\p{sc=Han}{2,200}/gu;
/** Chinese words of one character that say nothing about what is sought: particles, pronouns and the like. */
const EMPTY_WORDS =
  '的了是在我你您他她它们們吗嗎呢吧啊和与與或把被给給请請帮幫这這那个個有不也都就很要一下对對从從到为為';

let words: Intl.Segmenter | undefined;
let stem: ((word: string) => string) | undefined;

/**
 * The terms by which a text is indexed or looked for: in lower case, without accents, and stemmed as English.
 * A camelCase word gives its parts and itself, so that `github` finds `GitHub`. Scripts without spaces give pairs of characters.
 */
export function searchTerms(text: string): string[] {
  const terms: string[] = [];
  for (const [letters] of text.replace(EXCESS_MARKS, '$1').normalize('NFKC').matchAll(LETTERS)) {
    for (const [word, unspaced] of letters.matchAll(BY_SCRIPT)) {
      for (const term of unspaced ? pairs(word) : withParts(word).map(baseForm)) terms.push(term);
    }
  }
  return terms;
}

/** What an index holds beside a text's terms. One ideograph can be a word, which no pair would match. */
export function ideographsOf(text: string): string[] {
  return text.match(IDEOGRAPH) ?? [];
}

/** The different terms that a query looks for, with the words of one ideograph that stand inside a sentence. */
export function soughtTerms(query: string): string[] {
  const terms = new Set(searchTerms(query));
  for (const [run] of query.matchAll(IDEOGRAPHS)) {
    words ??= new Intl.Segmenter('zh', { granularity: 'word' });
    for (const { segment } of words.segment(run)) {
      if ([...segment].length === 1 && !EMPTY_WORDS.includes(segment)) terms.add(segment);
    }
  }
  return [...terms];
}

function pairs(word: string): string[] {
  const characters = [...word];
  return characters.length === 1 ? characters : characters.slice(1).map((second, index) => characters[index] + second);
}

function withParts(word: string): string[] {
  const parts = word.split(CAMEL_HUMP);
  return parts.length === 1 ? parts : [...parts, word];
}

function baseForm(word: string): string {
  const plain = word.toLowerCase().normalize('NFD').replace(LATIN_ACCENTS, '').normalize('NFC');
  if (!ENGLISH_WORD.test(plain)) return plain;
  stem ??= require('wink-porter2-stemmer') as (word: string) => string;
  return stem(plain);
}
