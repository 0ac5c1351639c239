import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from './setup-errors';

/**
 * The oldest release that works, for each package that only some features load. Their peer ranges allow any release,
 * so that an application which holds an older one for its own use still installs. One that has peers of its own is
 * only in `peerDependenciesMeta`, since npm would hold the application to those even where it is not installed.
 */
export const LOWEST_VERSIONS: Readonly<Record<string, string>> = {
  '@ai-sdk/anthropic': '3.0.146',
  '@jitl/quickjs-wasmfile-release-sync': '0.32.0',
  '@modelcontextprotocol/client': '2.6.0',
  '@modelcontextprotocol/node': '2.1.0',
  '@modelcontextprotocol/server': '2.6.0',
  '@opentelemetry/api': '1.9.0',
  '@temporalio/activity': '1.28.0',
  '@temporalio/client': '1.28.0',
  '@temporalio/worker': '1.28.0',
  '@temporalio/workflow': '1.28.0',
  'html-to-text': '9.0.0',
  'ipaddr.js': '2.2.0',
  libsql: '0.5.4',
  mathjs: '15.0.0',
  pg: '8.12.0',
  'quickjs-emscripten-core': '0.32.0',
};

const recentEnough = new Set<string>();

/**
 * Loads an optional peer dependency, and turns its absence or its age into an error with the command that installs it.
 *
 * @example requireOptional<typeof import('pg')>(() => require('pg'), 'toolwright/postgres', 'pg')
 */
export function requireOptional<Module>(load: () => Module, feature: string, packages: string): Module {
  for (const name of packages.split(' ')) if (!recentEnough.has(name)) refuseOldRelease(name, feature);
  try {
    return load();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw new UsageError(`${feature} needs a package that is not installed. Run: npm install ${packages}`, {
      cause: error,
    });
  }
}

function refuseOldRelease(name: string, feature: string): void {
  const lowest = LOWEST_VERSIONS[name];
  // Many packages do not export their manifest. A bundle has neither that nor `module.paths`.
  const manifest = lowest && module.paths?.map((folder) => join(folder, name, 'package.json')).find(existsSync);
  const version: string = manifest ? JSON.parse(readFileSync(manifest, 'utf8')).version : lowest;
  if (manifest && releaseNumber(version) < releaseNumber(lowest)) {
    throw new UsageError(
      `${feature} needs ${name} ${lowest} or later, and ${version} is installed. Run: npm install ${name}@latest`,
    );
  }
  recentEnough.add(name);
}

function releaseNumber(version: string): number {
  return version.split('.', 3).reduce((sum, part) => sum * 10_000 + parseInt(part), 0);
}
