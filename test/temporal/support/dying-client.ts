import { Pool } from 'pg';
import { createClient } from 'toolwright/temporal';
import { openAgent } from './agent';

/** Sends a message, and is killed between its write to PostgreSQL and its call to Temporal. */
async function main([input, threadId, messageId]: string[]) {
  const { agent, options } = await openAgent('plain');
  const pool = new Pool({ connectionString: options.postgres });
  pool.on('connect', (connection: any) => {
    const query = connection.query.bind(connection);
    connection.query = async (text, values) => {
      const answer = await query(text, values);
      if (/^INSERT INTO \S*toolwright_runs /.test(text)) process.kill(process.pid, 'SIGKILL');
      return answer;
    };
  });
  const client = await createClient(agent, { ...options, postgres: pool });
  await client.start(input, { threadId, messageId });
  await client.close();
}

void main(process.argv.slice(2));
