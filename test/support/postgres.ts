import { randomUUID } from 'node:crypto';
import { Client } from 'pg';

const serverUrl = process.env.TOOLWRIGHT_POSTGRES_URL;

/** A suite that needs PostgreSQL. Without a server it says that it was skipped, and in CI it fails. */
export function describeWithPostgres(name: string, suite: () => void) {
  if (serverUrl) return describe(name, suite);
  const advice = 'TOOLWRIGHT_POSTGRES_URL is not set. docs/storage.md shows how to start a server.';
  if (process.env.CI) {
    return test(name, () => {
      throw new Error(advice);
    });
  }
  process.stderr.write(`Skipped "${name}": ${advice}\n`);
  describe.skip(name, suite);
}

/** Runs SQL on a connection of its own. */
export async function queryPostgres(url: string, sql: string): Promise<any[]> {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** An empty schema on the test server, and a URL that leads to it. Its connections carry its name as `application_name`. */
export async function createSchema() {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await queryPostgres(serverUrl!, `CREATE SCHEMA ${name}`);
  const url = new URL(serverUrl!);
  url.searchParams.set('options', `-csearch_path=${name}`);
  url.searchParams.set('application_name', name);
  return { name, url: url.href, drop: () => queryPostgres(serverUrl!, `DROP SCHEMA ${name} CASCADE`) };
}
