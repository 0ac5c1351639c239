import { execSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { UsageError } from '../../errors';
import type { CommandLine } from '../command-line';
import { print, printJson } from '../terminal/output';
import { starterFiles } from './starter-files';

const PACKAGE_FOLDER = join(__dirname, '../../..');

export async function init({ operands: [folder], flags }: CommandLine): Promise<number> {
  const manifest = require('../../../package.json');
  const tarball = `vendor/${manifest.name}-${manifest.version}.tgz`;
  const name =
    basename(resolve(folder))
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join('-') ?? 'tools';
  const texts = starterFiles({ name, tarball, peers: manifest.peerDependencies });
  const files = [...Object.keys(texts), tarball];

  const taken = files.filter((file) => lstatSync(join(folder, file), { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new UsageError(`${folder} already has ${taken.join(', ')}. Nothing was written: choose another folder.`);
  }
  for (const [file, content] of Object.entries({ ...texts, [tarball]: pack(manifest) })) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), content, { flag: 'wx' });
  }
  if (flags.json) printJson({ folder: resolve(folder), files });
  else {
    const steps = ['npm install', 'npm test', 'npx toolwright list src/agent.ts'];
    print(`Made ${folder} with:\n  ${files.join('\n  ')}\n\nNext, in that folder:\n  ${steps.join('\n  ')}`);
  }
  return 0;
}

/** A tarball of the running copy. It is packed elsewhere, without its scripts, or npm would try to build it again. */
function pack({ scripts, devDependencies, ...manifest }: { files: string[]; [field: string]: unknown }): Buffer {
  const staging = mkdtempSync(join(tmpdir(), 'toolwright-'));
  try {
    for (const entry of [...manifest.files, 'README.md'].filter((name) => existsSync(join(PACKAGE_FOLDER, name)))) {
      cpSync(join(PACKAGE_FOLDER, entry), join(staging, entry), { recursive: true });
    }
    writeFileSync(join(staging, 'package.json'), JSON.stringify(manifest, null, 2));
    execSync('npm pack --pack-destination . --no-update-notifier --loglevel error', { cwd: staging, stdio: 'pipe' });
    return readFileSync(join(staging, `${manifest.name}-${manifest.version}.tgz`));
  } finally {
    rmSync(staging, { recursive: true });
  }
}
