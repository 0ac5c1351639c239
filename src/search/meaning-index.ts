import { excerpt } from '../json/excerpt';
import type { ToolDefinition } from '../messages/tool-definition';
import { checkedVectors, cosineSimilarity } from './similarity';
import { queryParts, ToolIndex } from './tool-index';

/** Embedding services limit the number of texts in a request, and the length of each. */
const EMBED_BATCH = 96;
const EMBED_LENGTH = 8000;

/** Ranks tools by meaning and words together. The catalogue is embedded once, at the first search. */
export class MeaningIndex {
  private words?: ToolIndex;
  private vectors?: Promise<number[][]>;

  constructor(
    private readonly definitions: readonly ToolDefinition[],
    private readonly embed: (texts: string[]) => number[][] | Promise<number[][]>,
  ) {}

  /** Every tool, the best first. */
  async rank(query: string): Promise<ToolDefinition[]> {
    // Parameters blur what a tool is for. They count among its words.
    this.vectors ??= this.embedAll(this.definitions.map(({ name, description }) => `${name}\n${description}`)).catch(
      (error: unknown) => {
        this.vectors = undefined;
        throw error;
      },
    );
    const parts = queryParts(query);
    const [vectors, sought] = await Promise.all([this.vectors, this.embedAll(parts)]);
    const likeness = sought.map((part) => standardScores(vectors.map((tool) => cosineSimilarity(tool, part))));
    return (this.words ??= new ToolIndex(this.definitions)).rankParts(parts, likeness);
  }

  private async embedAll(texts: string[]): Promise<number[][]> {
    const { embed } = this;
    const vectors: number[][] = [];
    for (let from = 0; from < texts.length; from += EMBED_BATCH) {
      const batch = texts.slice(from, from + EMBED_BATCH).map((text) => excerpt(text, EMBED_LENGTH));
      vectors.push(...checkedVectors(await embed(batch), batch.length));
    }
    return vectors;
  }
}

/** One model's similarities lie between 0 and 0.6, another's between 0.7 and 0.9. This puts them on one scale. */
function standardScores(values: number[]): number[] {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const deviation = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
  return values.map((value) => (value - mean) / (deviation || 1));
}
