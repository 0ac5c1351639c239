import type MiniSearch from 'minisearch';
import { ideographsOf, searchTerms, soughtTerms } from './search-terms';
import type { ToolDefinition } from '../messages/tool-definition';

/** A whole document pasted as a message would match every tool, slowly. */
const MAX_QUERY_LENGTH = 4000;
const MAX_SENTENCES = 30;

/** Words that a question is full of, and that say nothing about the tool that it needs. */
const STOP_WORDS =
  'a an the and or but if of at by for with about to from in on into is are was were be been am do does did have has ' +
  'had i me my we our you your he she it its they them their this that these those what which who whom how when ' +
  'where why can could would should will shall may might please also then than so as not no s t d ll m re ve';

const BM25 = { k: 2, b: 0.75, d: 0 };

/** What a point of BM25 counts for, beside a standard deviation of likeness in meaning. */
const WORD_WEIGHT = 0.2;

/** What a tool's score for the whole query counts for in a sentence, which may not name its subject. */
const CONTEXT_WEIGHT = 0.3;

let segmenter: Intl.Segmenter | undefined;

/** Ranks tools by the words of their names, descriptions and parameters, with BM25. */
export class ToolIndex {
  private readonly index: MiniSearch;
  private readonly stopWords = new Set(searchTerms(STOP_WORDS));

  constructor(private readonly definitions: readonly ToolDefinition[]) {
    const Index: typeof MiniSearch = require('minisearch');
    const tokenize = (text: string): string[] => searchTerms(text).concat(ideographsOf(text));
    const processTerm = (term: string): string | false => !this.stopWords.has(term) && term;
    this.index = new Index({ fields: ['text'], tokenize, processTerm });
    // The name counts twice.
    this.index.addAll(
      definitions.map(({ name, description, parameters }, id) => ({
        id,
        text: [name, name, description, ...wordsOf(parameters)].join('\n'),
      })),
    );
  }

  /** Every tool that shares a word with the query, the best first. */
  rank(query: string): ToolDefinition[] {
    return this.rankParts(queryParts(query));
  }

  /**
   * Each part of a query has one vote, and shares it out among the tools by how well they match. So one of several
   * requests in a message is not drowned by the others, and a part that matches nothing well changes little.
   *
   * @param likeness For each part, a score for each tool. With it, tools that share no word are ranked too.
   */
  rankParts(parts: string[], likeness?: number[][]): ToolDefinition[] {
    const tools = this.definitions.map((definition) => ({ definition, votes: 0, isMatch: Boolean(likeness) }));
    let whole: number[] | undefined;
    for (const [at, part] of parts.entries()) {
      const scores = tools.map((_, id) => (likeness?.[at][id] ?? 0) + CONTEXT_WEIGHT * (whole?.[id] ?? 0));
      for (const { id, score, queryTerms } of this.index.search(part, { tokenize: soughtTerms, bm25: BM25 })) {
        // MiniSearch multiplies a score by the number of words matched, which favours wordy tools. Plain BM25 does not.
        scores[id] += (WORD_WEIGHT * score) / queryTerms.length;
        tools[id].isMatch = true;
      }
      whole ??= scores;
      softmax(scores).forEach((share, id) => (tools[id].votes += share));
    }
    return tools
      .filter(({ isMatch }) => isMatch)
      .sort((a, b) => b.votes - a.votes)
      .map(({ definition }) => definition);
  }
}

/** The query and, if it has several, its sentences. */
export function queryParts(query: string): string[] {
  const whole = query.slice(0, MAX_QUERY_LENGTH).toWellFormed();
  segmenter ??= new Intl.Segmenter('en', { granularity: 'sentence' });
  const sentences = Array.from(segmenter.segment(whole), ({ segment }) => segment.trim()).filter(Boolean);
  return sentences.length > 1 ? [whole, ...sentences.slice(0, MAX_SENTENCES)] : [whole];
}

function softmax(scores: number[]): number[] {
  const best = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const weights = scores.map((score) => Math.exp(score - best));
  const total = weights.reduce((a, b) => a + b, 0);
  return weights.map((weight) => weight / total);
}

function* wordsOf(schema: unknown): Generator<string> {
  if (typeof schema !== 'object' || schema === null) return;
  const { description, properties, enum: values } = schema as Record<string, unknown>;
  if (typeof description === 'string') yield description;
  if (Array.isArray(values)) yield values.join(' ');
  if (properties) yield Object.keys(properties).join(' ');
  for (const child of Object.values(schema)) yield* wordsOf(child);
}
