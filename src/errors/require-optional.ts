import { UsageError } from './setup-errors';

/**
 * Loads an optional peer dependency, and turns its absence into an error with the command that installs it.
 *
 * @example requireOptional<typeof import('pg')>(() => require('pg'), 'toolwright/postgres', 'pg')
 */
export function requireOptional<Module>(load: () => Module, feature: string, packages: string): Module {
  try {
    return load();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw new UsageError(`${feature} needs a package that is not installed. Run: npm install ${packages}`, {
      cause: error,
    });
  }
}
