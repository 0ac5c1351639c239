import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { createAgent, textOf } from 'toolwright';
import type { ModelRequest } from 'toolwright';
import { CodeToolkit, SqlToolkit } from 'toolwright/toolkits';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

const SHOP = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_on TEXT NOT NULL, total_cents INTEGER NOT NULL);
  INSERT INTO orders (placed_on, total_cents) VALUES
    ('2026-01-09', 42000), ('2026-01-23', 38000), ('2026-02-04', 61000), ('2026-02-19', 27000),
    ('2026-03-02', 55000), ('2026-03-14', 31000), ('2026-03-28', 46000), ('2026-04-11', 99000);`;

const REVENUE =
  "SELECT strftime('%Y-%m', placed_on) AS month, sum(total_cents) AS cents FROM orders GROUP BY 1 ORDER BY 1";

const lastResult = ({ messages }: ModelRequest): string => textOf(messages.at(-1)!.content);

// The script holds no figures: each step works on what the tools really returned.
const model = sampleModel([
  { calls: [{ name: 'list_tables' }] },
  { calls: [{ name: 'describe_table', args: { table: 'orders' } }] },
  { calls: [{ name: 'sql_query', args: { sql: REVENUE } }] },
  (request) => {
    const code = `const { rows } = ${lastResult(request)};
      const growth = rows.slice(1).map(([month, cents], i) => ({ month, percent: 100 * (cents / rows[i][1] - 1) }));
      growth.sort((a, b) => b.percent - a.percent)[0]`;
    return { calls: [{ name: 'run_javascript', args: { code } }] };
  },
  (request) => {
    const { month, percent } = JSON.parse(lastResult(request));
    return `Revenue grew fastest in ${month}, by ${percent.toFixed(1)}%.`;
  },
]);

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'data-analyst-'));
  try {
    const sqlite = join(folder, 'shop.db');
    const database = new Database(sqlite);
    database.exec(SHOP);
    database.close();

    const agent = createAgent({
      model,
      toolkits: [new SqlToolkit({ sqlite }), CodeToolkit],
      systemPrompt: 'You are a data analyst. Look at the schema, query the data, and do further arithmetic in code.',
    });
    const question = 'In which month did revenue grow fastest, and by how much?';
    print(question);
    const { output } = await agent.invoke(question, { callbacks: [printCalls] });
    print(output);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

void main();
