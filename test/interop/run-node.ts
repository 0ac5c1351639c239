import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Runs Node in the repository with the scripted model, and gives its standard output. */
export async function runNode(...args: string[]) {
  const options = { cwd: join(__dirname, '../..'), env: { PATH: process.env.PATH } };
  return (await promisify(execFile)(process.execPath, args, options)).stdout;
}
