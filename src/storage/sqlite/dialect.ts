import type { Dialect } from '../sql/database';
import { format1, FORMAT_2 } from '../sql/tables';

const FORGET_TERMS = 'DELETE FROM toolwright_terms WHERE rowid = old.number';

/** An item's terms, and the start of its path as one more, which lets a search skip the items of other namespaces. */
const termsOf = (item: string): string => `
  ${item}.number, hex(substr(${item}.path, 1, instr(${item}.path || '#', '#')))
    || ' ' || coalesce((SELECT group_concat(key, ' ') FROM json_each(${item}.terms)), '')`;
const INDEX_TERMS = `INSERT INTO toolwright_terms (rowid, terms) SELECT ${termsOf('new')}`;

const FORMAT_1 = `${format1({ serial: 'integer', ascii: 'text', json: 'text' })}
CREATE VIRTUAL TABLE toolwright_terms USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii);
CREATE TRIGGER toolwright_item_removed AFTER DELETE ON toolwright_items BEGIN ${FORGET_TERMS}; END;`;

const TERMS_2 = `
DROP TRIGGER IF EXISTS toolwright_item_added;
DROP TRIGGER IF EXISTS toolwright_item_changed;
CREATE TRIGGER toolwright_item_added AFTER INSERT ON toolwright_items BEGIN ${INDEX_TERMS}; END;
CREATE TRIGGER toolwright_item_changed AFTER UPDATE OF terms ON toolwright_items BEGIN ${FORGET_TERMS}; ${INDEX_TERMS}; END;
INSERT INTO toolwright_terms (toolwright_terms) VALUES ('delete-all');
INSERT INTO toolwright_terms (rowid, terms) SELECT ${termsOf('item')} FROM toolwright_items AS item ORDER BY number;`;

export const sqliteDialect: Dialect = {
  formats: [FORMAT_1, FORMAT_2 + TERMS_2],
  find: 'instr',
  pairs: (json) => `SELECT value ->> 0 AS first, value ->> 1 AS second FROM json_each(${json})`,
  each: (list) => `SELECT value FROM json_each(${list})`,
  // Terms and the names of fields never hold a quote.
  code: (field) => `json_extract(fields, '$."' || ${field} || '"')`,
  hits({ terms, pathStart, condition }, bind) {
    const anyTerm = terms.map((term) => `"${term}"`).join(' OR ');
    const match = pathStart ? `"${Buffer.from(pathStart).toString('hex')}"* AND (${anyTerm})` : anyTerm;
    return `
      SELECT item.path, hit.key AS term, hit.value AS weight
      FROM (
        SELECT path, terms FROM toolwright_items NOT INDEXED
        WHERE number IN (SELECT rowid FROM toolwright_terms(${bind(match)})) AND ${condition}
      ) AS item CROSS JOIN json_each(item.terms) AS hit
      WHERE hit.key IN (SELECT value FROM json_each(${bind(terms)}))`;
  },
};
