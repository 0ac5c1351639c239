import type { Namespace } from '../../runtime/store';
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
           ${this.database.dialect.hits(terms, this.where(selection, bind), bind)}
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
    const rows = await this.paged<{ namespace: string }>(
      page,
      (bind) =>
        `SELECT namespace FROM toolwright_items WHERE ${this.where({ prefix, conditions: [] }, bind)}
         GROUP BY namespace ORDER BY min(path) ${PAGE}`,
    );
    return rows.map((row) => row.namespace);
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

  private paged<Row>(page: Page, write: (bind: Bind) => string): Promise<Row[]> {
    const parameters: Parameters = { ...page };
    const sql = write((value) => {
      const name = `p${Object.keys(parameters).length}`;
      parameters[name] = value;
      return `$${name}`;
    });
    return this.database.query(sql, parameters);
  }

  private where({ prefix, conditions, after }: Selection, bind: Bind): string {
    const { from, to } = pathRange(prefix);
    const parts = [after ? `path > ${bind(after)}` : `path >= ${bind(from)}`, `path < ${bind(to)}`, IS_LIVE];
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
