import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

const ROOT = path.resolve(__dirname, '../..');

/** The applications stay here between runs, since installing them takes minutes. */
export const INSTALLED = path.join(tmpdir(), 'toolwright-nestjs');

// None of these settings changes how npm resolves versions.
const NPM = Object.entries({ ignore_scripts: 'true', prefer_offline: 'true', audit: 'false', fund: 'false' });

export async function run(cwd: string, command: string, args: string[], env = {}) {
  const npm = Object.fromEntries(NPM.map(([name, value]) => [`npm_config_${name}`, value]));
  const options = { cwd, env: { ...process.env, ...npm, ...env }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(command, args, options).catch((error) =>
    Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
  );
  return stdout;
}

/** Installs the built package's tarball in a project. Outside CI, while the dependencies stay, only `dist` is renewed. */
export async function installIn(project: string, packages: string[] = []) {
  const { dependencies, peerDependencies, exports: entries } = require('../../package.json');
  const manifest = readFileSync(path.join(project, 'package.json'), 'utf8');
  const inputs = JSON.stringify([manifest, packages, dependencies, peerDependencies, entries]);
  const hash = createHash('sha256').update(inputs).digest('hex');
  const stamp = path.join(project, 'node_modules/.installed');
  if (!process.env.CI && existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) {
    rmSync(path.join(project, 'node_modules/toolwright/dist'), { recursive: true, force: true });
    return cpSync(path.join(ROOT, 'dist'), path.join(project, 'node_modules/toolwright/dist'), { recursive: true });
  }
  const tarball = (await run(ROOT, 'npm', ['pack', '--silent', '--pack-destination', project])).trim();
  await run(project, 'npm', ['install', `./${tarball}`, ...packages]);
  writeFileSync(stamp, hash);
}
