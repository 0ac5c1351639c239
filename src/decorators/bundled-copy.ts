import { readFileSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** toolwright itself is in a bundle, whose modules have no file of their own. */
export const isBundled = typeof module.filename !== 'string';

/** A line of class-transformer's storage. Minifiers keep the names of properties. */
const STORAGE_SOURCE = /\._excludeMetadatas\s*=\s*new Map/;
const RELATIVE_IMPORT = /\b(?:from|import)\s*["'](\.\.?\/[^"']+\.m?js)["']/g;

let callers: string[] | undefined;
const searched = new Set<string>();
let verdict: { file?: string } | undefined;

/** Remembers the files that led to the first tool, since Node lists no ES module among those that it has loaded. */
export function noteCallers(): void {
  // A new tool may have come with a new file.
  if (!verdict?.file) verdict = undefined;
  if (callers || isBundled) return;
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName() ?? '');
  const { stack } = new Error();
  Error.prepareStackTrace = prepareStackTrace;
  callers = [stack ?? []].flat().map((file) => (file.startsWith('file:') ? fileURLToPath(file) : file));
}

/**
 * The application's file that holds a copy of class-transformer, if it was bundled without toolwright. Nothing can
 * read the decorators of that copy, and they leave no trace on a class, so only the source can tell.
 */
export function fileWithBundledCopy(): string | undefined {
  if (isBundled) return undefined;
  return (verdict ??= { file: search() }).file;
}

function search(): string | undefined {
  const ours = dirname(__dirname) + sep;
  const files = new Set([...(callers ?? []), ...Object.keys(require.cache)].filter((file) => !searched.has(file)));
  for (const file of files) {
    searched.add(file);
    const isPackage = /[\\/](node_modules|class-transformer[\\/]cjs)[\\/]/.test(file) || file.startsWith(ours);
    if (isPackage || !/\.[cm]?js$/.test(file) || !statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    const source = readFileSync(file, 'latin1');
    if (STORAGE_SOURCE.test(source)) return file;
    for (const [, chunk] of source.matchAll(RELATIVE_IMPORT)) files.add(join(dirname(file), chunk));
  }
  return undefined;
}
