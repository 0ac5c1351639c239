#!/usr/bin/env node
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { CommandLineError, parseCommandLine } from './command-line';
import { helpText } from './help';
import { printable } from './terminal/printable';

/**
 * Runs the command in a process whose standard output is our standard error, and whose descriptor 3 is our standard
 * output. Nothing that the user's code prints, even straight to descriptor 1 as pino does, can then spoil the result.
 */
function launch(packageFolder: string): void {
  const script = join(packageFolder, 'dist/cli/run.js');
  const child = spawn(
    process.execPath,
    [...process.execArgv, '--enable-source-maps', script, ...process.argv.slice(2)],
    {
      stdio: [0, 2, 2, 1, 'ipc'],
    },
  );
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal!]));
}

/** The copy of toolwright that a module would import. Only that one shares its container and its classes. */
function copyFor(module: string): string {
  try {
    return dirname(createRequire(resolve(module)).resolve('toolwright/package.json'));
  } catch {
    return join(__dirname, '../..');
  }
}

try {
  const { command, operands, flags } = parseCommandLine(process.argv.slice(2));
  if (flags.version) console.log(require('../../package.json').version);
  else if (flags.help || !command) console.log(helpText(command));
  else launch(copyFor(command === 'init' ? __filename : operands[0]));
} catch (error) {
  if (!(error instanceof CommandLineError)) throw error;
  console.error(printable(error.message));
  process.exitCode = 2;
}
