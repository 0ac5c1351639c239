import { UsageError } from '../../errors';
import { ideographsOf, searchTerms, soughtTerms } from '../../search/search-terms';

// An item's score is the sum of weight × rarity over the query's terms, after BM25. Both are whole numbers,
// so that every back end reaches exactly the same sum, in whatever order it adds.

export const SCORE_SCALE = 1_000_000;
const TYPICAL_TERMS = 30;
const MAX_TERM_LENGTH = 100;
const MAX_QUERY_TERMS = 1000;

/** What a search looks at: the strings and numbers in a value, a line each. */
export function textOf(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  if (typeof value !== 'object' || value === null) return '';
  return Object.values(value).map(textOf).filter(Boolean).join('\n');
}

function shortened(terms: string[]): string[] {
  return terms.map((term) => (term.length > MAX_TERM_LENGTH ? [...term].slice(0, MAX_TERM_LENGTH).join('') : term));
}

export function queryTerms(query: string): string[] {
  const terms = [...new Set(shortened(soughtTerms(query)))];
  if (terms.length > MAX_QUERY_TERMS) throw new UsageError(`A query may have ${MAX_QUERY_TERMS} different words.`);
  return terms;
}

/** The weight of each term in a value. It grows, ever more slowly, with repetition, and falls with the value's length. */
export function termWeights(value: unknown): Map<string, number> {
  const text = textOf(value);
  const terms = shortened(searchTerms(text)).concat(ideographsOf(text));
  const damping = 0.3 + (0.9 * terms.length) / TYPICAL_TERMS;
  const weights = new Map<string, number>();
  for (const term of terms) weights.set(term, (weights.get(term) ?? 0) + 1);
  for (const [term, count] of weights) weights.set(term, Math.ceil((1000 * count) / (count + damping)));
  return weights;
}

/** Counts only the items that the search found, so that a score says nothing about other namespaces. */
export function rarity(itemsFound: number, itemsWithTerm: number): number {
  return Math.round(1000 * Math.log(1 + itemsFound / itemsWithTerm));
}
