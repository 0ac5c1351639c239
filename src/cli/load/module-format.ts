import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const isTypeScript = (file: string): boolean => /\.([cm]?ts|tsx)$/.test(file);

/** Whether Node takes a file for an ES module: by its extension, or else by the nearest package.json. */
export function isEsModule(file: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m.s$/.test(file);
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    const manifest = join(folder, 'package.json');
    if (existsSync(manifest)) return require(manifest).type === 'module';
    if (folder === dirname(folder)) return false;
  }
}
