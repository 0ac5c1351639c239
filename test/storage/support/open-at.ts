import { openPostgres } from 'toolwright/postgres';
import { openSqlite } from 'toolwright/sqlite';
import type { DatabaseOptions } from 'toolwright/sqlite';

export function openAt(location: string, options?: DatabaseOptions) {
  return location.startsWith('postgres') ? openPostgres(location, options) : openSqlite(location, options);
}
