import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { access, chmod, constants, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ToolException } from '../../index';
import type { Place } from './root-folder';

/** Should the file be swapped for a link or a pipe after it was checked, opening it neither follows nor waits. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export async function readText(place: Place, maxBytes: number, signal: AbortSignal | undefined): Promise<string> {
  if (!place.stats) throw new ToolException('There is no such file. Use list_files to see what there is.');
  checkIsFile(place);
  const { size } = place.stats;
  if (size > maxBytes) throw new ToolException(`The file has ${size} bytes, and the limit is ${maxBytes}.`);
  const bytes = await readFile(place.realPath, { flag: READ_FLAGS, signal });
  if (bytes.includes(0) || !isUtf8(bytes)) {
    throw new ToolException('The file is not UTF-8 text: it is binary, or in another encoding such as UTF-16.');
  }
  return new TextDecoder().decode(bytes);
}

/** Replaces the file in one step, so a failure loses nothing and no link, hard or symbolic, is written through. */
export async function writeText(place: Place, text: string, signal: AbortSignal | undefined): Promise<void> {
  const { realPath, stats } = place;
  if (stats) {
    checkIsFile(place);
    await access(realPath, constants.W_OK);
  }
  await mkdir(dirname(realPath), { recursive: true });
  const draft = join(dirname(realPath), `.${randomUUID()}.tmp`);
  const mode = stats && stats.mode & 0o777;
  try {
    await writeFile(draft, text, { flag: 'wx', mode, flush: true, signal });
    if (mode !== undefined) await chmod(draft, mode);
    await rename(draft, realPath);
  } finally {
    await rm(draft, { force: true });
  }
}

function checkIsFile({ stats }: Place): void {
  if (stats?.isDirectory()) throw new ToolException('That is a folder. Use list_files to see what is in it.');
  if (!stats?.isFile()) throw new ToolException('That is a pipe, a socket or a device, and not a file.');
}
