import type { Namespace } from '../../runtime/store';
import { slicePage } from '../input';
import type { Page } from '../input';
import { INDEXED_LENGTH, pathRange } from '../paths';
import { fieldsOf } from '../store/fields';
import type { Condition } from '../store/filter';
import { SCORE_SCALE, termWeights } from '../store/full-text';
import type { ItemRow, ItemTable, NewItem, Selection } from '../store/item-table';
import type { Bind, Database, Parameters } from './database';

const COLUMNS = 'path, namespace, key, value, vector, created_at AS "createdAt", updated_at AS "updatedAt"';
const IS_LIVE = '(expires_at IS NULL OR expires_at > $now)';
const PAGE = 'LIMIT $limit OFFSET $offset';
const SWEEP_BATCH = 200;
const NAMESPACE_BATCH = 1000;

export class SqlItems implements ItemTable {
  constructor(private readonly database: Database) {}

  async get(path: string): Promise<ItemRow | undefined> {
    const sql = `SELECT ${COLUMNS} FROM toolwright_items WHERE path = $path AND ${IS_LIVE}`;
    return (await this.database.query<ItemRow>(sql, { path }))[0];
  }

  async put(item: NewItem, ttlMs: number | undefined): Promise<void> {
    const value: unknown = JSON.parse(item.value);
    const fields = JSON.stringify(fieldsOf(value));
    const terms = JSON.stringify(Object.fromEntries(termWeights(value)));
    await this.database.query(
      `INSERT INTO toolwright_items AS item
         (path, namespace, key, value, fields, terms, vector, created_at, updated_at, expires_at)
       VALUES ($path, $namespace, $key, $value, $fields, $terms, $vector, $now, $now, $now + $ttlMs)
       ON CONFLICT (path) DO UPDATE SET
         value = excluded.value, fields = excluded.fields, terms = excluded.terms, vector = excluded.vector,
         created_at = CASE WHEN item.expires_at <= $now THEN $now ELSE item.created_at END,
         updated_at = $now, expires_at = excluded.expires_at`,
      { ...item, fields, terms, ttlMs: ttlMs ?? null },
    );
  }

  async delete(path: string): Promise<void> {
    await this.database.query('DELETE FROM toolwright_items WHERE path = $path', { path });
  }

  select(selection: Selection, page: Page): Promise<ItemRow[]> {
    return this.paged(
      page,
      (bind) => `SELECT ${COLUMNS} FROM toolwright_items WHERE ${this.where(selection, bind)} ORDER BY path ${PAGE}`,
    );
  }

  rank(selection: Selection, terms: string[], page: Page): Promise<ItemRow[]> {
    return this.paged(
      page,
      (bind) =>
        `WITH hits AS MATERIALIZED (
           ${this.database.dialect.hits({ terms, pathStart: pathRange(selection.prefix).from, condition: this.where(selection, bind) }, bind)}
         ), found AS (
           SELECT CAST(count(DISTINCT path) AS double precision) AS items FROM hits
         ), points AS (
           SELECT path, weight * round(1000 * ln(1 + (SELECT items FROM found) / count(*) OVER (PARTITION BY term))) AS point
           FROM hits
         ), best AS (
           SELECT path, sum(point) / ${SCORE_SCALE} AS score FROM points GROUP BY path ORDER BY score DESC, path ${PAGE}
         )
         SELECT ${COLUMNS}, score FROM best JOIN toolwright_items USING (path) ORDER BY score DESC, path`,
    );
  }

  async namespaces(prefix: Namespace, page: Page): Promise<string[]> {
    const found = new Set<string>();
    const limit = Math.min(page.offset + page.limit, NAMESPACE_BATCH);
    let after: string | undefined;
    do {
      const rows = await this.firstItems({ prefix, conditions: [], after }, limit);
      for (const { namespace } of rows) found.add(namespace);
      after = rows[limit - 1]?.skipTo;
    } while (after && found.size < page.offset + page.limit);
    return slicePage([...found], page);
  }

  async saveVector({ path, value, vector }: ItemRow): Promise<void> {
    const sql = 'UPDATE toolwright_items SET vector = $vector WHERE path = $path AND value = $value';
    await this.database.query(sql, { path, value, vector });
  }

  /** Removes a batch of expired items, and says whether there may be more. */
  async sweep(): Promise<boolean> {
    const removed = await this.database.query(
      `DELETE FROM toolwright_items WHERE expires_at <= $now
       AND path IN (SELECT path FROM toolwright_items WHERE expires_at <= $now LIMIT ${SWEEP_BATCH}) RETURNING 1`,
    );
    return removed.length === SWEEP_BATCH;
  }

  /**
   * Jumps along the index from the first item of a namespace to that of the next.
   * A namespace so long that its paths were cut has no `#` to jump from, and each of its items is given.
   */
  private firstItems(selection: Selection, limit: number): Promise<{ namespace: string; skipTo: string }[]> {
    const keyStart = `${this.database.dialect.find}(item.path, '#')`;
    const skipTo = `CASE ${keyStart} WHEN 0 THEN item.path ELSE substr(item.path, 1, ${keyStart}) || '\x7f' END`;
    const first = (condition: string): string =>
      `item.path = (SELECT path FROM toolwright_items WHERE ${condition} ORDER BY path LIMIT 1)`;
    return this.paged(
      { limit, offset: 0 },
      (bind) =>
        `WITH RECURSIVE found (place, namespace, skip_to) AS (
           SELECT 1, namespace, ${skipTo} FROM toolwright_items AS item WHERE ${first(this.where(selection, bind))}
           UNION ALL
           SELECT place + 1, item.namespace, ${skipTo} FROM found CROSS JOIN toolwright_items AS item
           WHERE place < $limit AND ${first(this.where(selection, bind, 'found.skip_to'))}
         )
         SELECT namespace, skip_to AS "skipTo" FROM found ORDER BY place`,
    );
  }

  private paged<Row>(page: Page, write: (bind: Bind) => string): Promise<Row[]> {
    const parameters: Parameters = { ...page };
    const sql = write((value) => {
      const name = `p${Object.keys(parameters).length}`;
      parameters[name] = value;
      return `$${name}`;
    });
    return this.database.query(sql, parameters);
  }

  /** @param start An expression for the path after which to look. */
  private where({ prefix, conditions, after }: Selection, bind: Bind, start = after && bind(after)): string {
    const { from, to } = pathRange(prefix);
    const parts = [start ? `path > ${start}` : `path >= ${bind(from)}`, `path < ${bind(to)}`, IS_LIVE];
    if (from.length === INDEXED_LENGTH) {
      const opening = bind(JSON.stringify(prefix).slice(0, -1));
      parts.push(`substr(namespace, 1, length(${opening})) = ${opening}`);
    }
    return [...parts, ...conditions.map((condition) => this.test(condition, bind))].join(' AND ');
  }

  private test(condition: Condition, bind: Bind): string {
    const { each, code: codeAt, hasCode } = this.database.dialect;
    if (hasCode && 'oneOf' in condition && !condition.negated) return hasCode(condition.field, condition.oneOf, bind);
    const code = codeAt(bind(condition.field));
    const test =
      'oneOf' in condition
        ? `${code} IN (${each(bind(condition.oneOf))})`
        : `${code} >= ${bind(condition.from)} AND ${code} < ${bind(condition.to)}`;
    return condition.negated ? `(${test}) IS NOT TRUE` : test;
  }
}
