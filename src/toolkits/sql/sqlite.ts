import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { requireOptional } from '../../errors/require-optional';
import { ToolException } from '../../index';
import { runIsolated } from '../../sandbox/run-isolated';
import { READ_ONLY } from './database';
import type { Database } from './database';
import { querySqlite } from './query-sqlite';

/** A comment, the digits of a blob, quoted text, or any one visible character. */
const TOKEN =
  /(--[^\n]*|\/\*[^]*?(?:\*\/|$))|(?<![\w$\x80-\uffff])x'((?:[\da-f]{2})+)'|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|\S/gi;

export function sqliteDatabase(path: string): Database {
  const libsql = requireOptional(() => require.resolve('libsql'), 'SqlToolkit on SQLite', 'libsql');
  const file = resolve(path);
  // With this mode SQLite neither writes to the file nor creates it.
  const uri = `${pathToFileURL(file).href}?mode=ro`;
  return {
    dialect: 'SQLite',
    warning: () => (existsSync(file) ? undefined : `SqlToolkit: there is no file ${file}, so every query will fail.`),
    tablesSql: `
      SELECT name, type FROM pragma_table_list
      WHERE type <> 'shadow' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY name`,

    columnsSql(table) {
      const name = `'${table.replace(/^"(.+)"$/, '$1').replaceAll("'", "''")}'`;
      return `
        SELECT name, type, iif("notnull" OR pk, 'no', 'yes') AS nullable, iif(pk, 'yes', 'no') AS primary_key,
          (SELECT group_concat("table" || coalesce('(' || "to" || ')', ''), ', ')
           FROM pragma_foreign_key_list(${name}) WHERE "from" = c.name) AS "references"
        FROM pragma_table_xinfo(${name}) c WHERE hidden <> 1 ORDER BY cid`;
    },

    query(sql, { timeoutMs, ...limits }, signal) {
      const written = onlyStatement(sql);
      return runIsolated(querySqlite, {
        subject: 'The query',
        input: { uri, written, sql: withoutBlobLiterals(written), readOnly: READ_ONLY, ...limits },
        packagePaths: [libsql],
        timeoutMs,
        memoryMb: 512,
        signal,
      });
    },
  };
}

/** The statement without what trails it. SQLite would ignore a second one in silence. */
function onlyStatement(sql: string): string {
  let end = 0;
  let isOver = false;
  for (const { 0: token, 1: comment, index } of sql.matchAll(TOKEN)) {
    if (comment) continue;
    if (token === ';') isOver = true;
    else if (isOver) throw new ToolException(`There is more than one statement. ${READ_ONLY}`);
    else end = index + token.length;
  }
  return sql.slice(0, end);
}

/** libsql crashes on showing a compiled program that holds bytes which are not UTF-8. */
function withoutBlobLiterals(sql: string): string {
  return sql.replace(TOKEN, (token, _comment, digits) => (digits ? `unhex('${digits}')` : token));
}
