import type { ArgsOptions } from '../../decorators/value-options';
import type { ParameterDeclaration } from '../../decorators/declarations';
import { schemaOfArgs, schemaOfSource, WHOLE } from '../../schema';
import type { ArgDeclaration, Report } from '../../schema';
import { FLAG, optionMistakes } from '../../options/check-options';
import type { OptionRules } from '../../options/check-options';
import type { Signature } from './scanned-tool';

interface DeclaredParameters {
  /** Such as `Courses.book`. */
  where: string;
  declarations: readonly (readonly ParameterDeclaration[] | undefined)[];
  /** The method's `length`: its parameters before the first initialiser. */
  arity: number;
  /** Its `design:paramtypes`, where the compiler emits them. */
  reflected: readonly unknown[];
}

const RESERVED = ['config', 'runtime'];

const ARGS_RULES: OptionRules<ArgsOptions> = {
  fromContext: [Array.isArray, 'a list of keys'],
  optional: FLAG,
};

/** Builds a method's schema from its parameters, and reports the mistakes among them. */
export function scanSignature(declared: DeclaredParameters, report: Report): Signature {
  const { declarations, arity, reflected } = declared;
  const args: ArgDeclaration[] = [];
  const signature: Omit<Signature, 'schema'> = { parameters: [] };
  let wholeSchema: (() => Signature['schema']) | undefined;

  for (let index = 0; index < Math.max(declarations.length, arity, reflected.length); index++) {
    const [parameter, ...others] = declarations[index] ?? [];
    const name = parameter?.kind === 'arg' ? ` ("${parameter.name}")` : '';
    const where = `${declared.where}, parameter ${index + 1}${name}`;
    if (others.length > 0) report(`${where}: it has several decorators that would fill it. Keep one.`);

    if (!parameter) {
      report(`${where}: it has no decorator. Add @Arg('name'), @Args(), or an injector such as @InjectContext('key').`);
    } else if (parameter.kind === 'injected') {
      signature.parameters.push({
        valueOf: (_, { runtime }) => parameter.inject(runtime, declared.where),
        isAwaited: parameter.isAwaited,
      });
    } else if (parameter.kind === 'args' && wholeSchema) {
      report(`${where}: @Args takes all the other arguments, so a method can have only one. Join the two schemas.`);
    } else if (parameter.kind === 'args') {
      const mistakes = optionMistakes(parameter.options, ARGS_RULES);
      mistakes.forEach((mistake) => report(`${where}: ${mistake}`));
      const { fromContext: hidden = [], optional = false } = mistakes.length > 0 ? {} : parameter.options;
      if (hidden.length > 0) signature.fromContext = { keys: hidden, optional };
      wholeSchema = () =>
        schemaOfSource(parameter.source, { where, reflected: reflected[index], hidden, args }, report);
      signature.parameters.push({ valueOf: (values) => (args.length > 0 ? Reflect.get(values, WHOLE) : values) });
    } else {
      const arg = { name: parameter.name, options: parameter.options, reflected: reflected[index], where };
      const mistake = argMistake(arg, args, index > 0 && index === arity);
      if (mistake) report(`${where}: ${mistake}`);
      args.push(arg);
      signature.parameters.push({
        valueOf: (values) => (Object.hasOwn(values, arg.name) ? values[arg.name] : undefined),
      });
    }
  }
  return { ...signature, schema: wholeSchema?.() ?? schemaOfArgs(args, report) };
}

function argMistake(arg: ArgDeclaration, earlier: ArgDeclaration[], hasInitialiser: boolean): string | undefined {
  const { name, options } = arg;
  if (typeof name !== 'string' || name.trim() === '') return "the argument has no name. Write @Arg('name', options).";
  if (RESERVED.includes(name)) {
    return `the name "${name}" is reserved. Rename the argument, or use @InjectRuntime() to reach the runtime.`;
  }
  if (earlier.some((other) => other.name === name)) return 'an earlier @Arg has the same name. Rename one of them.';
  if (contradicts(options.type, arg.reflected)) {
    return "its type option is a list and the parameter is not, or the other way round. Write a list's as () => [String].";
  }
  if (hasInitialiser && !options.optional && options.default === undefined) {
    return 'it has an initialiser, but its @Arg is required. Add optional: true, or move the value into default.';
  }
  return undefined;
}

function contradicts(thunk: (() => unknown) | undefined, reflected: unknown): boolean {
  if (!thunk || ![Array, String, Number, Boolean].includes(reflected as never)) return false;
  try {
    return Array.isArray(thunk()) !== (reflected === Array);
  } catch {
    // The schema reports a function that throws.
    return false;
  }
}
