import type { Client } from 'pg';
import { ToolException } from '../../index';

/*
 * What a role's rights and a read-only transaction leave open: signals to the role's other sessions, effects that
 * outlive a rollback, catalogs with passwords and host paths, and the ways to hide those names (SQL in a string, U&"").
 */
const FUNCTIONS = [
  'pg_(?:terminate|cancel)_backend|pg_(?:try_)?advisory_\\w+|pg_logical_\\w+|pg_\\w+_replication_slot|pg_replication_slot_advance',
  'set_config|pg_stat_statements|pg_stat_get_(?:backend_)?activity',
  '(?:query|cursor|table|schema|database)_to_xml\\w*|ts_stat|ts_rewrite|dblink\\w*|crosstab\\d?|connectby|xpath_table',
].join('|');
const CATALOGS = [
  'pg_stat_(?:activity|statements)|pg_authid|pg_shadow|pg_user_mappings?|_pg_user_mappings|user_mapping_options',
  'pg_subscription|pg_statistic|pg_stats|pg_toast\\w*',
].join('|');
const FUNCTION = new RegExp(`^(?:${FUNCTIONS})$`);
const CATALOG = new RegExp(`^(?:${CATALOGS})$`);
const MENTION = new RegExp(`\\b(?:${FUNCTIONS}|${CATALOGS})\\b`, 'i');

/** Where a text or a comment with one of these ends depends on settings, or on more than `TOKEN` knows. */
const HARD_TO_READ = /\\'|\/\*(?:(?!\*\/)[^])*?\/\*/;

const TOKEN = new RegExp(
  [
    /--[^\n\r]*|\/\*[^]*?(?:\*\/|$)/,
    /'[^']*'?|"[^"]*"?/,
    /(\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$)[^]*?(?:\1|$)/,
    /\d+\.?\d*(?:[eE][-+]?\d+)?/,
    /[A-Za-z_\x80-\uffff][\w$\x80-\uffff]*|\S/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Throws if the query may call a refused function or read a refused catalog. A column or a text may have its name. */
export async function checkNames(client: Client, sql: string): Promise<void> {
  if (/U&"/i.test(sql)) refuse('U&"');
  const mention = MENTION.exec(sql);
  if (!mention) return;
  if (HARD_TO_READ.test(sql)) refuse(mention[0]);
  const fields = checkTokens(sql);
  if (fields.length === 0) return;
  // PostgreSQL reads `a.name` as `name(a)` when there is no such column.
  const { rows } = await client.query<{ proname: string }>(
    'SELECT proname FROM pg_catalog.pg_proc WHERE proname = ANY ($1) AND pronargs - pronargdefaults <= 1',
    [fields],
  );
  if (rows.length > 0) refuse(rows[0].proname, ' For a column of that name, leave out the name of its table.');
}

/** Gives the names of refused functions that follow a dot, which only the database can judge. */
function checkTokens(sql: string): string[] {
  const tokens = (sql.toWellFormed().match(TOKEN) ?? [])
    .filter((token) => !/^(--|\/\*)/.test(token))
    .map((token) => token.toLowerCase());
  const fields: string[] = [];
  // Whether a table may be named here, for each pair of parentheses that is open.
  const outer: boolean[] = [];
  let takesTables = true;
  tokens.forEach((token, index) => {
    const [isField, next] = [tokens[index - 1] === '.', tokens[index + 1]];
    const startsValues = /^(select|where|having|order)$/.test(token) || (token === 'group' && next === 'by');
    if (token === '(') outer.push(takesTables);
    else if (token === ')') takesTables = outer.pop() ?? true;
    else if (token === 'from' || token === 'table') takesTables = true;
    else if (startsValues && !isField) takesTables = false;

    const name = token.replaceAll('"', '');
    if ((takesTables && CATALOG.test(name)) || (next === '(' && FUNCTION.test(name))) refuse(name);
    if (isField && FUNCTION.test(name)) fields.push(name);
  });
  return fields;
}

function refuse(name: string, advice = ''): never {
  throw new ToolException(`${name} is not available.${advice}`);
}
