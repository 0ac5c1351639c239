import { excerpt } from '../json/excerpt';
import type { ToolDefinition } from '../messages/tool-definition';
import { CAMEL_HUMP } from './search-terms';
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
    const parts = queryParts(query);
    this.vectors ??= this.embedAll(this.definitions.flatMap(textsOf));
    this.vectors.catch(() => (this.vectors = undefined));
    const [vectors, sought] = await Promise.all([this.vectors, this.embedAll(parts)]);
    const likeness = sought.map((part) => {
      const [byName, bySummary] = [0, 1].map((text) =>
        standardScores(this.definitions.map((_, id) => cosineSimilarity(vectors[2 * id + text], part))),
      );
      return byName.map((score, id) => (score + bySummary[id]) / 2);
    });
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

/** A tool's name and its summary. The name has a vector of its own, so that a long description cannot blur it. */
function textsOf({ name, description, parameters }: ToolDefinition): string[] {
  const [title, ...inputs] = [name, ...Object.keys(parameters.properties ?? {})].map((identifier) =>
    identifier.split(CAMEL_HUMP).join(' ').replace(/[_-]+/g, ' '),
  );
  return [title, `${title}: ${description} ${inputs.join(', ')}`];
}

/** One model's similarities lie between 0 and 0.6, another's between 0.7 and 0.9. This puts them on one scale. */
function standardScores(values: number[]): number[] {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const deviation = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
  return values.map((value) => (value - mean) / (deviation || 1));
}
