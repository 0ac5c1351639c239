import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { ToolwrightError } from '../errors';
import { CommandLineError } from './command-line';

const OWN_FOLDER = join(__dirname, '..');
const PLACE = /(?:^|\(|at (?:async )?)((?:file:\/\/|[A-Z]:\\|\/).*?):(\d+)(?::\d+)?\)?$/gm;

/** An error in a line or two, with its place in the user's code instead of a stack. */
export function describeError(error: unknown, { verbose }: { verbose?: boolean }): string {
  if (verbose || !(error instanceof Error)) return inspect(error);
  const { name, stack = '', requireStack, code } = error as Error & { requireStack?: string[]; code?: string };
  // An error from the thread that compiles ES modules arrives with its name, but without its class.
  const isOurs = error instanceof ToolwrightError || error instanceof CommandLineError || name === 'UsageError';
  if (error.message.includes('from the context, which lacks it')) return `${error.message} Here, that is --context.`;
  if (isOurs && name !== 'ToolException') return error.message;
  if (requireStack) return `${error.message.split('\n')[0]}, imported from ${relative('', requireStack[0])}.`;

  const message =
    (error.message || (code ?? '')).replace(/MaybeConstructable<(.*?)>/, '$1') +
    (name === 'ServiceNotFoundError' ? ' For a NestJS application, see docs/frameworks.md.' : '');
  for (const [, place, line] of stack.matchAll(PLACE)) {
    const file = place.startsWith('file:') ? fileURLToPath(place) : place;
    if (file.includes('node_modules') || file.startsWith(OWN_FOLDER)) continue;
    return `${name}: ${message} (${relative('', file)}:${line})`;
  }
  return `${name}: ${message}`;
}
