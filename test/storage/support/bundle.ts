import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { temporaryFolder } from './back-ends';

const root = join(__dirname, '../../..');
const bundles = new Map<string, Promise<string>>();

/** For `fork`. A bundle lies outside the project, and must still find the packages that are not in it. */
export const forkOptions = { env: { ...process.env, NODE_PATH: join(root, 'node_modules') }, execArgv: [] };

/** A program in this folder as one file, which starts several times faster than its sources. */
export async function bundle(name: string) {
  const built =
    bundles.get(name) ??
    build({
      entryPoints: [join(__dirname, name)],
      tsconfig: join(root, 'tsconfig.json'),
      bundle: true,
      platform: 'node',
      packages: 'external',
      write: false,
    }).then(({ outputFiles }) => outputFiles[0].text);
  bundles.set(name, built);
  const program = join(temporaryFolder(), 'program.js');
  writeFileSync(program, await built);
  return program;
}
