import { randomUUID } from 'node:crypto';
import { Client } from 'pg';

const serverUrl = process.env.TOOLWRIGHT_POSTGRES_URL;

/** A suite that needs a server, whose URL is in a variable. Without one it says that it was skipped, and in CI it fails. */
const describeWith = (variable: string) => (name: string, suite: (url: string) => void) => {
  const url = process.env[variable];
  if (url) return describe(name, () => suite(url));
  const advice = `${variable} is not set. docs/contributing.md shows how to start a server.`;
  if (process.env.CI) {
    return test(name, () => {
      throw new Error(advice);
    });
  }
  process.stderr.write(`Skipped "${name}": ${advice}\n`);
  describe.skip(name, () => suite(''));
};

export const describeWithPostgres = describeWith('TOOLWRIGHT_POSTGRES_URL');
export const describeWithPgBouncer = describeWith('TOOLWRIGHT_PGBOUNCER_URL');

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
  url.searchParams.set('options', `-csearch_path=${name} -csynchronous_commit=off`);
  url.searchParams.set('application_name', name);
  return { name, url: url.href, drop: () => queryPostgres(serverUrl!, `DROP SCHEMA ${name} CASCADE`) };
}
