import { CommandLineError, parseCommandLine } from './command-line';
import type { CommandLine, CommandName } from './command-line';
import { describeError } from './describe-error';
import { flush, note, printJson } from './terminal/output';

/** Each is loaded only when it is run, and gives its exit code. */
const COMMANDS: Record<CommandName, (line: CommandLine) => Promise<number>> = {
  init: (line) => require('./commands/init').init(line),
  list: (line) => require('./commands/show').list(line),
  schema: (line) => require('./commands/show').schema(line),
  check: (line) => require('./commands/check').check(line),
  call: (line) => require('./commands/call').call(line),
  chat: (line) => require('./commands/chat').chat(line),
  inspect: (line) => require('./commands/inspect').inspect(line),
  mcp: (line) => require('./commands/mcp').mcp(line),
};

// main.ts starts this file, with a command line that it has checked.
const line = parseCommandLine(process.argv.slice(2));
const exit = process.exit.bind(process);
let isFinished = false;

/** Exits even if the module left a timer or a connection open. */
async function finish(code: number): Promise<void> {
  if (isFinished) return;
  isFinished = true;
  exit((await flush()) ? code : 1);
}

function fail(error: unknown): Promise<void> {
  const message = describeError(error, line.flags);
  note(message);
  if (line.flags.json && !isFinished) printJson({ error: message });
  return finish(error instanceof CommandLineError ? 2 : 1);
}

process.on('uncaughtException', fail);
process.on('exit', (code) => {
  if (isFinished) return;
  // Or `check` would pass on a module that it never saw.
  note('The command did not finish: the code called process.exit, or waits for a promise that never settles.');
  process.exitCode = code || 1;
});
// The channel closes when main.ts is killed, and a server must not outlive it.
process.on('disconnect', () => finish(1)).channel?.unref();

Promise.resolve(line).then(COMMANDS[line.command!]).then(finish, fail);
