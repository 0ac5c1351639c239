import type { Dialect } from '../sql/database';
import { tablesSql } from '../sql/format';

const INDEX_TERMS = `INSERT INTO toolwright_terms (rowid, terms) SELECT new.number, group_concat(key, ' ') FROM json_each(new.terms)`;
const FORGET_TERMS = 'DELETE FROM toolwright_terms WHERE rowid = old.number';

export const SQLITE_TABLES = `${tablesSql({ serial: 'integer', ascii: 'text', json: 'text' })}
CREATE VIRTUAL TABLE toolwright_terms USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii);
CREATE TRIGGER toolwright_item_added AFTER INSERT ON toolwright_items BEGIN ${INDEX_TERMS}; END;
CREATE TRIGGER toolwright_item_changed AFTER UPDATE OF terms ON toolwright_items BEGIN ${FORGET_TERMS}; ${INDEX_TERMS}; END;
CREATE TRIGGER toolwright_item_removed AFTER DELETE ON toolwright_items BEGIN ${FORGET_TERMS}; END;`;

export const sqliteDialect: Dialect = {
  findTables: "SELECT 1 FROM sqlite_schema WHERE name = 'toolwright_format'",
  each: (list) => `SELECT value FROM json_each(${list})`,
  // Terms and the names of fields never hold a quote.
  code: (field) => `json_extract(fields, '$."' || ${field} || '"')`,
  // The plus makes SQLite walk the namespace's index, instead of fetching the matching rows of every namespace.
  hits: (terms, condition, bind) => `
    SELECT item.path, hit.key AS term, hit.value AS weight
    FROM (
      SELECT path, terms FROM toolwright_items WHERE ${condition}
      AND +number IN (SELECT rowid FROM toolwright_terms(${bind(terms.map((term) => `"${term}"`).join(' OR '))}))
    ) AS item CROSS JOIN json_each(item.terms) AS hit
    WHERE hit.key IN (SELECT value FROM json_each(${bind(terms)}))`,
};
