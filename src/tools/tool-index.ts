import type MiniSearch from 'minisearch';
import { searchTerms } from '../runtime/search-terms';
import type { ToolDefinition } from './tool-definition';

/** A whole document pasted as a message would match every tool, slowly. */
const MAX_QUERY_LENGTH = 4000;

/** Ranks tools by the words of their names, descriptions and parameters, with BM25. */
export class ToolIndex {
  private readonly index: MiniSearch;

  constructor(private readonly definitions: readonly ToolDefinition[]) {
    const Index: typeof MiniSearch = require('minisearch');
    this.index = new Index({ fields: ['text'], tokenize: searchTerms, processTerm: (term) => term });
    this.index.addAll(definitions.map((definition, id) => ({ id, text: searchableText(definition) })));
  }

  /** Every tool that shares a word with the query, the best first. */
  rank(query: string): ToolDefinition[] {
    const tokenize = (text: string): string[] => [...new Set(searchTerms(text))];
    return (
      this.index
        .search(query.slice(0, MAX_QUERY_LENGTH), { tokenize })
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
