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
  member: (column, name) => `json_extract(${column}, '$."' || ${name} || '"')`,
  // The plus makes SQLite walk the namespace's index, instead of fetching the matching rows of every namespace.
  hasTerm: (terms, bind) =>
    `+number IN (SELECT rowid FROM toolwright_terms(${bind(terms.map((term) => `"${term}"`).join(' OR '))}))`,
};
