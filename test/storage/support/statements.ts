/**
 * Tells of SQL in the middle of its work: on SQLite before it is run, and on PostgreSQL when it is on its way.
 * SQLite's prepared statements are not told of, but the transactions round them are.
 */
export function watchStatements(location: string, tell: (sql: string) => void) {
  if (location.startsWith('postgres')) {
    const { prototype } = require('pg').Client;
    const { query } = prototype;
    prototype.query = function (sql: string, ...rest: unknown[]) {
      const result = query.call(this, sql, ...rest);
      tell(sql);
      return result;
    };
  } else {
    const { prototype } = require('libsql');
    const { exec } = prototype;
    prototype.exec = function (sql: string) {
      tell(sql);
      return exec.call(this, sql);
    };
  }
}
