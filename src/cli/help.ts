import { COMMANDS, OPTIONS, usageOf } from './command-line';
import type { CommandName, OptionName } from './command-line';
import { table } from './terminal/table';

const MODULE = '<module> is a TypeScript or JavaScript file that exports toolkits, or registers or exports an agent.';

/** The help of one command, or the overview. */
export function helpText(command?: CommandName): string {
  if (!command) {
    const rows = (Object.keys(COMMANDS) as CommandName[]).map((name) => ['', usageOf(name), COMMANDS[name].help]);
    const more = 'toolwright <command> --help lists its options, and toolwright --version shows the version.';
    return `Usage: toolwright <command> [options]\n\n${table(rows)}\n\n${MODULE}\n${more}`;
  }
  const { help, options } = COMMANDS[command];
  const rows = options.map((name: OptionName) => {
    const option = OPTIONS[name];
    return ['', `--${name}${'value' in option ? ` <${option.value}>` : ''}`, option.help];
  });
  const about = command === 'init' ? '' : `\n${MODULE}`;
  return `Usage: toolwright ${usageOf(command)} [options]\n\n${help}.${about}\n\n${table(rows)}`;
}
