import { parseArgs } from 'node:util';
import { isObject } from '../json/json-value';

/** The command was typed wrongly. Its exit code is 2. */
export class CommandLineError extends Error {}

/** An option with a `value` takes one. */
export const OPTIONS = {
  json: { help: 'Print JSON' },
  context: { value: 'json', help: 'The context that tools get, such as \'{"userId":"u1"}\'' },
  header: { value: 'line', multiple: true, help: "For a NestJS module's guards, such as 'Authorization: Bearer …'" },
  state: { value: 'json', help: 'Values for the state' },
  approve: { help: 'Approve the call, if it needs approval' },
  provider: { value: 'name', help: "Apply this provider's rules, such as openai; needs no key" },
  strict: { help: 'Use strict mode' },
  model: { value: 'spec', help: "A model in place of the agent's own, such as ollama:qwen3" },
  'base-url': { value: 'url', help: 'The address of the server for --model' },
  'fake-model': { help: 'No model: each message runs every tool, for real, with generated arguments' },
  thread: { value: 'id', help: 'Continue this conversation' },
  db: { value: 'file', help: 'Keep threads and the store in this SQLite file' },
  http: { help: 'Serve over HTTP on loopback, not over standard input and output' },
  port: { value: 'number', help: 'The port to listen on; default: a free one' },
  'elicit-approval': { help: "Ask the client's user about calls that need approval, instead of refusing them" },
  export: { value: 'name', help: 'Use only this export of the module' },
  tsconfig: { value: 'file', help: 'The compiler settings; default: the nearest tsconfig.json' },
  verbose: { help: 'Show stack traces' },
  help: { short: 'h', help: 'Show this help' },
  version: { short: 'v', help: 'Show the version' },
} as const;

export type OptionName = keyof typeof OPTIONS;

interface CommandSpec {
  /** `<required>` or `[optional]`. */
  operands: string[];
  help: string;
  options: OptionName[];
}

const LOADING: OptionName[] = ['export', 'tsconfig', 'verbose'];
const MODEL: OptionName[] = ['model', 'base-url', 'strict', 'fake-model'];

export const COMMANDS = {
  init: {
    operands: ['<folder>'],
    help: 'Make a small project with a toolkit and a test',
    options: ['json', 'verbose'],
  },
  list: {
    operands: ['<module>'],
    help: 'List the tools, with an estimate of their tokens',
    options: ['json', 'context', ...LOADING],
  },
  schema: {
    operands: ['<module>', '[tool]'],
    help: 'Show the definitions that the model gets',
    options: ['json', 'context', 'provider', 'strict', ...LOADING],
  },
  check: {
    operands: ['<module>'],
    help: 'Find mistakes in settings, definitions and services',
    options: ['json', 'provider', 'model', 'strict', ...LOADING],
  },
  call: {
    operands: ['<module>', '<tool>', '[json]'],
    help: 'Run one call through the real pipeline; - reads the JSON from standard input',
    options: ['json', 'context', 'header', 'state', 'approve', 'db', ...LOADING],
  },
  chat: {
    operands: ['<module>'],
    help: 'Talk to the agent',
    options: [...MODEL, 'context', 'header', 'thread', 'db', ...LOADING],
  },
  inspect: {
    operands: ['<module>'],
    help: 'Serve a local page for trying the tools and the agent',
    options: [...MODEL, 'context', 'header', 'db', 'port', ...LOADING],
  },
  mcp: {
    operands: ['<module>'],
    help: 'Serve the tools to an MCP client',
    options: ['context', 'header', 'db', 'http', 'port', 'elicit-approval', ...LOADING],
  },
} satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMANDS;

type ValueOf<Option> = Option extends { multiple: true }
  ? string[]
  : Option extends { value: string }
    ? string
    : boolean;
type Values = { [Name in OptionName]?: ValueOf<(typeof OPTIONS)[Name]> };

export interface Flags extends Omit<Values, 'context' | 'header' | 'state' | 'port'> {
  headers?: Record<string, string>;
  context?: Record<string, unknown>;
  state?: Record<string, unknown>;
  port?: number;
}

export interface CommandLine {
  command?: CommandName;
  operands: string[];
  flags: Flags;
}

export function usageOf(command: CommandName): string {
  return [command, ...COMMANDS[command].operands].join(' ');
}

export function parseCommandLine(args: string[]): CommandLine {
  const { values, positionals } = tokensOf(args);
  if (positionals[0] === 'help') values.help = Boolean(positionals.shift());
  const [name, ...operands] = positionals;
  const { context, header, state, port, ...rest } = values;
  const flags = {
    ...rest,
    headers: headersOf(header),
    context: objectOf('context', context),
    state: objectOf('state', state),
    port: portOf(port),
  };
  if (name === undefined) return { operands, flags };
  if (!Object.hasOwn(COMMANDS, name)) {
    throw new CommandLineError(`There is no command "${name}". The commands are ${Object.keys(COMMANDS).join(', ')}.`);
  }
  const command = name as CommandName;
  const mistake = flags.help || flags.version ? undefined : mistakeIn(COMMANDS[command], operands, values);
  if (mistake) throw new CommandLineError(`${mistake}\nUsage: toolwright ${usageOf(command)} (see --help)`);
  return { command, operands, flags };
}

function tokensOf(args: string[]): { values: Values; positionals: string[] } {
  const options = Object.entries(OPTIONS).map(([name, option]) => [
    name,
    { ...option, type: 'value' in option ? 'string' : 'boolean' },
  ]);
  try {
    return parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true });
  } catch (error) {
    throw new CommandLineError(`${(error as Error).message.split(/\.\s/)[0]}. See toolwright --help.`);
  }
}

function mistakeIn(spec: CommandSpec, operands: string[], values: Values): string | undefined {
  const foreign = (Object.keys(values) as OptionName[]).find((name) => !spec.options.includes(name));
  const empty = Object.entries(values).find(([, value]) => value === '');
  const missing = spec.operands.find((operand, index) => operand.startsWith('<') && !operands[index]);
  const extra = operands[spec.operands.length];
  if (foreign) return `This command has no option --${foreign}.`;
  if (empty) return `--${empty[0]} is empty.`;
  if (missing) return `${missing} is missing.`;
  if (extra !== undefined) return `"${extra}" is one argument too many. Put quotes around JSON, or a path with spaces.`;
  if (values.model && values['fake-model']) return 'Choose --model or --fake-model, not both.';
  if (values.model && values.provider) return 'Choose --model or --provider, not both.';
  if (values['base-url'] && !values.model) return '--base-url needs --model.';
  return undefined;
}

function objectOf(name: string, text: string | undefined): Record<string, unknown> | undefined {
  if (text === undefined) return undefined;
  try {
    const value = JSON.parse(text);
    if (!isObject(value)) throw new Error('It is not one');
    return value;
  } catch (error) {
    throw new CommandLineError(`--${name} must be a JSON object, such as '{"key":1}'. ${(error as Error).message}.`);
  }
}

function headersOf(lines: string[] | undefined): Record<string, string> | undefined {
  const pairs = lines?.map((line) => /^([\w-]+):\s*(.*)$/.exec(line)?.slice(1));
  if (pairs?.includes(undefined)) throw new CommandLineError("--header must be a line such as 'Name: value'.");
  return pairs && Object.fromEntries(pairs as string[][]);
}

function portOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new CommandLineError('--port must be a number from 0 to 65535.');
}
