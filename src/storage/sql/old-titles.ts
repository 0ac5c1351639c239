import { titleOf } from '../../messages/title';
import { expand } from './abbreviations';
import type { Dialect, Queries } from './database';

/** A first message can hold large images. */
const BATCH = 100;

/** Gives each thread of format 1 its default title. No database can read every record's JSON, so it is read here. */
export async function addTitles(queries: Queries, { pairs }: Dialect): Promise<void> {
  for (let after = '0'; ;) {
    const threads = await queries.query<{ number: string; record: string | null }>(
      `SELECT CAST(number AS text) AS number, (
         SELECT record FROM toolwright_records WHERE thread = threads.number AND record LIKE '%"type":"input"%'
         ORDER BY position LIMIT 1
       ) AS record
       FROM toolwright_threads AS threads WHERE number > CAST($after AS bigint) ORDER BY threads.number LIMIT ${BATCH}`,
      { after },
    );
    if (threads.length === 0) return;
    const titles = threads.flatMap(({ number, record }) => {
      const title = record && titleOf(JSON.parse(expand(record)).messages ?? []);
      return title ? [[number, JSON.stringify(title)]] : [];
    });
    await queries.query(
      `UPDATE toolwright_threads SET title = titles.second FROM (${pairs('$titles')}) AS titles
       WHERE number = CAST(titles.first AS bigint) AND number > CAST($after AS bigint) AND number <= CAST($last AS bigint)`,
      { titles: JSON.stringify(titles), after, last: threads.at(-1)!.number },
    );
    after = threads.at(-1)!.number;
  }
}
