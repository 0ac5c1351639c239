import { checkedVectors, cosineSimilarity } from '../../search/similarity';
import type { Embed } from '../../runtime/store';
import { slicePage } from '../input';
import type { Page } from '../input';
import { textOf } from './full-text';
import type { ItemRow, ItemTable, Selection } from './item-table';

const BATCH: Page = { limit: 200, offset: 0 };

/** Search by meaning. It is exact: every selected item is compared with the query, a batch at a time. */
export class MeaningSearch {
  constructor(
    private readonly table: ItemTable,
    private readonly embed: Embed,
  ) {}

  /** A value without text has no vector. */
  async vectorOf(json: string): Promise<string | null> {
    const text = textIn(json);
    return text ? (await this.vectors([text]))[0] : null;
  }

  async rank(selection: Selection, query: string, page: Page): Promise<ItemRow[]> {
    const [wanted] = await this.vectors([query]);
    const direction = unpack(wanted);
    let best: (ItemRow & { score: number })[] = [];
    let after: string | undefined;
    do {
      const rows = await this.table.select({ ...selection, after }, BATCH);
      await this.embedAgain(rows.filter((row) => row.vector?.length !== wanted.length && textIn(row.value)));
      for (const { vector, ...row } of rows) {
        if (vector) best.push({ ...row, vector: null, score: cosineSimilarity(direction, unpack(vector)) });
      }
      best = best.sort((a, b) => b.score - a.score).slice(0, page.offset + page.limit);
      after = rows[BATCH.limit - 1]?.path;
    } while (after);
    return slicePage(best, page);
  }

  /** For items that were put without `embed`, or with a model of another size. They would never be found otherwise. */
  private async embedAgain(rows: ItemRow[]): Promise<void> {
    if (rows.length === 0) return;
    const vectors = await this.vectors(rows.map((row) => textIn(row.value)));
    for (const [index, row] of rows.entries()) {
      row.vector = vectors[index];
      await this.table.saveVector(row);
    }
  }

  private async vectors(texts: string[]): Promise<string[]> {
    const { embed } = this;
    const vectors = checkedVectors(await embed(texts), texts.length);
    return vectors.map((vector) => Buffer.from(Float32Array.from(vector).buffer).toString('hex'));
  }
}

function textIn(json: string): string {
  return textOf(JSON.parse(json)).trim();
}

function unpack(vector: string): Float32Array {
  return new Float32Array(new Uint8Array(Buffer.from(vector, 'hex')).buffer);
}
