import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

/**
 * Runs Node, by default in the repository, and gives its standard output once it has ended by itself. It inherits no
 * keys, no choice of model and no extra certificates, which take longer to load than Node does.
 */
export async function runNode(args: string[], { cwd = join(__dirname, '../..'), env = {} } = {}) {
  return (await promisify(execFile)(process.execPath, args, { cwd, env: { PATH: process.env.PATH, ...env } })).stdout;
}
