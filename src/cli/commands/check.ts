import { relative } from 'node:path';
import { createAgent, DefinitionError, initChatModel } from '../../index';
import { Findings } from '../../schema/problems';
import { Structure } from '../../schema/structure/structure';
import { middlewareOf } from '../../tools/environment';
import { CommandLineError } from '../command-line';
import type { CommandLine, Flags } from '../command-line';
import { counted } from '../counted';
import { describeError } from '../describe-error';
import { findModule } from '../load/load-module';
import { isTypeScript } from '../load/module-format';
import { loadSubject } from '../load/subject';
import type { Subject } from '../load/subject';
import { tsconfigOf } from '../load/tsconfig';
import { compilerFor } from '../load/typescript';
import { OFFLINE, ruleSpec } from '../chosen-model';
import { print, printJson } from '../terminal/output';
import { unfilledParameters } from './unfilled-parameters';

interface Problem {
  severity: 'error' | 'warning';
  area: 'compiler' | 'module' | 'definitions' | 'services' | 'provider';
  message: string;
}

/** The problems found so far. A step that throws adds its error, and the check goes on. */
class Report {
  readonly problems: Problem[] = [];

  constructor(private readonly flags: Flags) {}

  add(area: Problem['area'], message: string, severity: Problem['severity'] = 'error'): void {
    if (!this.problems.some((known) => known.message === message)) this.problems.push({ severity, area, message });
  }

  async attempt<Value>(area: Problem['area'], step: () => Value, prefix = ''): Promise<Awaited<Value> | undefined> {
    try {
      return await step();
    } catch (error) {
      if (error instanceof CommandLineError) throw error;
      if (!(error instanceof DefinitionError)) this.add(area, prefix + describeError(error, this.flags));
      else for (const mistake of error.mistakes) this.add(area === 'module' ? 'definitions' : area, mistake);
      return undefined;
    }
  }
}

export async function check(line: CommandLine): Promise<number> {
  const { operands, flags } = line;
  const report = new Report(flags);
  const entry = await report.attempt('module', () => findModule(operands[0]));
  if (entry && isTypeScript(entry)) await report.attempt('compiler', () => checkCompiler(entry, flags, report));
  const subject = await report.attempt('module', () => loadSubject(line));
  if (subject) await checkTools(subject, report);
  if (subject) await report.attempt('provider', () => checkProvider(subject, flags, report));

  const { problems } = report;
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const tools = subject?.tools.scanned.length;
  if (flags.json) printJson({ ok: errors === 0, tools, problems });
  else {
    for (const { severity, area, message } of problems) print(`${severity} (${area}): ${message}`);
    const found = `${counted(errors, 'error')}, ${counted(problems.length - errors, 'warning')}.`;
    print(
      tools === undefined ? `${found} Mend this, and check again for the rest.` : `${counted(tools, 'tool')}: ${found}`,
    );
  }
  return errors === 0 ? 0 : 1;
}

function checkCompiler(entry: string, flags: Flags, report: Report): void {
  const config = tsconfigOf(compilerFor(entry), entry, flags.tsconfig);
  if (!config) {
    const message = 'There is no tsconfig.json. Add one with "experimentalDecorators" and "emitDecoratorMetadata".';
    return report.add('compiler', message, 'warning');
  }
  const set = (name: string): string => `Set "${name}": true in ${relative('', config.path)}.`;
  if (!config.options.experimentalDecorators) {
    report.add('compiler', `The decorators do not compile. ${set('experimentalDecorators')}`);
  }
  // Only a warning: the module is loaded without metadata too, so whatever needs it fails by itself.
  if (!config.options.emitDecoratorMetadata) {
    const message = `Types cannot be inferred, nor constructors injected. ${set('emitDecoratorMetadata')}`;
    report.add('compiler', message, 'warning');
  }
}

function checkProvider(subject: Subject, flags: Flags, report: Report): void {
  const isChosen = flags.provider || flags.model || flags.strict;
  const chosen = isChosen ? initChatModel(ruleSpec(subject, flags), { ...OFFLINE, strict: flags.strict }) : undefined;
  const warnings = (chosen ?? subject.agent?.settings.model)?.warnings?.({ tools: subject.tools.definitions() });
  for (const warning of warnings ?? []) report.add('provider', warning, 'warning');
  if (chosen) createAgent({ ...subject.options, model: chosen });
}

/** Does now what would otherwise wait for a tool's first call. */
async function checkTools({ tools }: Subject, report: Report): Promise<void> {
  for (const { definition, toolkit, resolve, schema, returns } of tools.scanned) {
    const structure = new Structure(definition.parameters, { foreign: `Tool "${definition.name}"` });
    await report.attempt('definitions', () => structure.explain({}, new Findings()));
    await report.attempt('definitions', () => returns?.jsonSchema);
    for (const warning of schema.warnings ?? []) report.add('definitions', warning, 'warning');
    const service = await report.attempt('services', resolve, `${toolkit} cannot be built. `);
    if (service) for (const mistake of unfilledParameters(service)) report.add('services', mistake);
    const warning: string | undefined = Object(service)[Symbol.for('toolwright.warning')]?.();
    if (warning) report.add('services', warning, 'warning');
  }
  await report.attempt('services', () => middlewareOf(tools.settings), 'A middleware cannot be built. ');
}
