import { realpathSync, statSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { lstat, readdir, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ToolException, UsageError } from '../../index';

export interface Place {
  /** As the model knows it: from the root, with forward slashes. */
  path: string;
  /** On the host, with no link in it. Never shown. */
  realPath: string;
  /** Absent if nothing is there. */
  stats?: Stats;
}

/** Decides what a path from the model may reach: nothing outside the root, and nothing hidden. */
export class RootFolder {
  private readonly root: string;
  private readonly realRoot: string;

  constructor(
    root: string,
    private readonly hide: (path: string) => boolean,
  ) {
    if (typeof root !== 'string' || !root || !statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
      throw new UsageError('FilesToolkit needs a folder that exists: new FilesToolkit({ root }).');
    }
    this.root = resolve(root);
    this.realRoot = realpathSync.native(root);
  }

  /** Goes one name at a time, so that an answer never tells what exists beyond a link that leads out. */
  async locate(given: string): Promise<Place> {
    if (given.includes('\0')) throw new ToolException('A path cannot hold a NUL character.');
    const names = namesWithin(this.root, resolve(this.root, given.replaceAll('\\', '/')));
    if (!names) throw outside();
    let place: Place = { path: '', realPath: this.realRoot, stats: await stat(this.realRoot) };
    for (const name of names) place = await this.enter(place, name);
    return place;
  }

  /** What can be reached in a folder, by name. Links to folders are listed but not entered, so there are no cycles. */
  async *walk(folder: Place, isRecursive: boolean): AsyncGenerator<Required<Place>> {
    for (const name of (await readdir(folder.realPath)).sort()) {
      const place = await this.enter(folder, name).catch(() => undefined);
      if (!place?.stats || !(place.stats.isFile() || place.stats.isDirectory())) continue;
      yield place as Required<Place>;
      if (!isRecursive || !place.stats.isDirectory() || place.realPath !== join(folder.realPath, name)) continue;
      try {
        yield* this.walk(place, true);
      } catch (error) {
        if (!['EACCES', 'EPERM', 'ENOENT'].includes((error as NodeJS.ErrnoException).code!)) throw error;
      }
    }
  }

  private async enter(folder: Place, name: string): Promise<Place> {
    const path = folder.path ? `${folder.path}/${name}` : name;
    if (this.hide(path)) throw hidden();
    let realPath = join(folder.realPath, name);
    const isThere = await lstat(realPath).catch((error) => (error.code === 'ENOENT' ? false : Promise.reject(error)));
    // A link that leads nowhere counts as leading out: a write would follow it.
    if (isThere) realPath = await realpath(realPath).catch(() => Promise.reject(outside()));

    const names = namesWithin(this.realRoot, realPath);
    if (!names) throw outside();
    if (names.some((_, index) => this.hide(names.slice(0, index + 1).join('/')))) throw hidden();
    return { path, realPath, stats: isThere ? await lstat(realPath) : undefined };
  }
}

function namesWithin(root: string, path: string): string[] | undefined {
  const inner = relative(root, path);
  const names = inner.split(sep).filter(Boolean);
  return names[0] === '..' || isAbsolute(inner) ? undefined : names;
}

function outside(): ToolException {
  return new ToolException('That path leads outside the root folder. Use a relative path from list_files.');
}

function hidden(): ToolException {
  return new ToolException('That path is hidden, and can be neither read nor written.');
}
