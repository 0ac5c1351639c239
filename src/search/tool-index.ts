import type MiniSearch from 'minisearch';
import { searchTerms } from './search-terms';
import type { ToolDefinition } from '../messages/tool-definition';

/** A whole document pasted as a message would match every tool, slowly. */
const MAX_QUERY_LENGTH = 4000;

/** Words that a question is full of, and that say nothing about the tool that it needs. */
const STOP_WORDS =
  'a an the and or but if of at by for with about to from in on into is are was were be been am do does did have has ' +
  'had i me my we our you your he she it its they them their this that these those what which who whom how when ' +
  'where why can could would should will shall may might please also then than so as not no s t d ll m re ve';

/** The textbook constants. */
const BM25 = { k: 1.2, b: 0.75, d: 0 };

/** Ranks tools by the words of their names, descriptions and parameters, with BM25. */
export class ToolIndex {
  private readonly index: MiniSearch;
  private readonly stopWords = new Set(searchTerms(STOP_WORDS));

  constructor(private readonly definitions: readonly ToolDefinition[]) {
    const Index: typeof MiniSearch = require('minisearch');
    const processTerm = (term: string): string | false => !this.stopWords.has(term) && term;
    this.index = new Index({ fields: ['text'], tokenize: searchTerms, processTerm });
    // The name counts twice.
    this.index.addAll(definitions.map((tool, id) => ({ id, text: `${tool.name} ${searchableText(tool)}` })));
  }

  /** Every tool that shares a word with the query, the best first. */
  rank(query: string): ToolDefinition[] {
    const tokenize = (text: string): string[] => [...new Set(searchTerms(text))];
    return (
      this.index
        .search(query.slice(0, MAX_QUERY_LENGTH), { tokenize, bm25: BM25 })
        // MiniSearch multiplies a score by the number of words matched, which favours wordy tools. Plain BM25 does not.
        .map(({ id, score, queryTerms }) => ({ id, score: score / queryTerms.length }))
        .sort((a, b) => b.score - a.score)
        .map(({ id }) => this.definitions[id])
    );
  }
}

export function searchableText({ name, description, parameters }: ToolDefinition): string {
  return [name, description, ...wordsOf(parameters)].join('\n');
}

function* wordsOf(schema: unknown): Generator<string> {
  if (typeof schema !== 'object' || schema === null) return;
  const { description, properties, enum: values } = schema as Record<string, unknown>;
  if (typeof description === 'string') yield description;
  if (Array.isArray(values)) yield values.join(' ');
  if (properties) yield Object.keys(properties).join(' ');
  for (const child of Object.values(schema)) yield* wordsOf(child);
}
