import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';

export const root = path.resolve(__dirname, '../..');

/** A file of one of the project's own development packages. */
export const tool = (file) => path.join(root, 'node_modules', file);

/** Gives what the command prints. A failure's message holds all its output. */
export const run = async (cwd, command, args, env = {}) =>
  (
    await promisify(execFile)(command, args, { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 }).catch(
      (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
    )
  ).stdout;

export const install = (cwd, ...args) => run(cwd, 'npm', ['install', '--prefer-offline', '--no-audit', ...args]);
