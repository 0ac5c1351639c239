import { StorageError } from '../../errors';
import type { Rule } from '../../options/check-options';
import type { Threads } from '../../runtime/threads';
import type { Queries } from '../sql/database';

/** Where the threads that were opened in this process are, so that the tables for runs go beside theirs. */
export const SCHEMAS = new WeakMap<Threads, string>();

/** PostgreSQL would cut a longer name without a word. */
export const SCHEMA_NAME: Rule = [
  (value) => typeof value === 'string' && /^[^\0]+$/.test(value) && Buffer.byteLength(value) <= 63,
  'a name of 1 to 63 bytes',
];

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Puts the schema before each of our names, except where an index is created, or the name is in a string. */
export function inSchema(sql: string, schema: string): string {
  return sql.replace(/\b(?<!CREATE (?:UNIQUE )?INDEX |')toolwright_/g, (name) => `${quoted(schema)}.${name}`);
}

/**
 * The first schema of the search path. That can change behind an application's back, as when a schema is named after its
 * role, so tables elsewhere may be its own or another's. Only a path that the connection itself has set settles that.
 */
export async function chooseSchema(database: Queries): Promise<string> {
  const [{ first, source, found }] = await database.query<{ first: string | null; source: string; found: string[] }>(
    `SELECT current_schema() AS first, (SELECT source FROM pg_settings WHERE name = 'search_path'),
       array(SELECT schemaname::text FROM pg_tables WHERE tablename = 'toolwright_format' ORDER BY 1) AS found`,
  );
  if (first === null) {
    throw new StorageError('No schema of the search path exists for this role. Name one with the option schema.');
  }
  if (found.length === 0 || found.includes(first) || source === 'client' || source === 'session') return first;
  throw new StorageError(
    `toolwright's tables are in the schema ${found.slice(0, 5).map(quoted).join(' and ')}, but the search path starts with ${quoted(first)}. ` +
      `Give openPostgres { schema: ${JSON.stringify(found[0])} } to use them, or { schema: ${JSON.stringify(first)} } to start empty.`,
  );
}
