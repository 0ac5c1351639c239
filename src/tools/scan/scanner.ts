import { ownDeclarations } from '../../decorators/declarations';
import type { MethodDeclaration } from '../../decorators/declarations';
import type { ToolOptions } from '../../decorators/tool-options';
import { toolkitOptions } from '../../decorators/toolkit';
import { bundlingMistake } from '../../decorators/transformer-storage';
import type { Class } from '../../decorators/value-options';
import { isPlainObject } from '../../json/plain-json';
import { frozenCopy } from '../../json/frozen-copy';
import type { Report } from '../../schema';
import { optionMistakes } from '../../options/check-options';
import { toolOptionMistakes } from './tool-rules';
import type { OptionRules } from '../../options/check-options';
import { checkInjection, resolverOf } from '../../container/container';
import type { ServiceContainer } from '../../container/container';
import { adopt } from './framework';
import { scanSignature } from './scan-signature';
import type { ScannedTool } from './scanned-tool';

const returns = (): typeof import('./scan-returns') => require('./scan-returns');

/** A class with `@Tool` methods, an instance of one, or some of its tools: `{ toolkit, only: ['book_course'] }`. */
export type ToolkitEntry = Class | object | { toolkit: Class | object; only?: readonly string[] };

/** A method's declarations, each taken from the nearest class that makes them. */
interface InheritedMethod extends MethodDeclaration {
  reflected: readonly unknown[];
}

const PICK_RULES: OptionRules<{ toolkit: unknown; only?: unknown }> = {
  toolkit: [() => true, 'a class or an instance'],
  only: [Array.isArray, 'a list of tool names'],
};

const TOOL_NAME = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;

/** Finds the tools of the toolkits, in the order of the list and then of the source, and reports every mistake. */
export function scan(
  entries: readonly ToolkitEntry[],
  container: ServiceContainer,
  report: Report,
): Map<string, ScannedTool> {
  const tools = new Map<string, ScannedTool>();
  const places = new Map<string, string>();
  const bundling = bundlingMistake();
  if (bundling) report(bundling);
  entries.forEach((entry, index) => {
    const isPick = isPlainObject(entry) && 'toolkit' in entry;
    const { toolkit, only } = (isPick ? entry : { toolkit: entry }) as { toolkit: object; only?: string[] };
    const [mistake] = isPick ? optionMistakes(entry as { toolkit: unknown }, PICK_RULES) : [];
    if (mistake) return report(`Toolkit ${index + 1}: ${mistake}`);
    if (Object(toolkit) !== toolkit) {
      return report(`Toolkit ${index + 1} is ${String(toolkit)}. Pass a class or an instance; is an import circular?`);
    }
    for (const [where, tool] of scanToolkit(toolkit, { only, container }, report)) {
      const { name } = tool.definition;
      if (places.has(name)) {
        report(
          `${where}: "${name}" is also the name of ${places.get(name)}. Give one a name, or its toolkit a prefix.`,
        );
      }
      places.set(name, where);
      tools.set(name, tool);
    }
  });
  return tools;
}

function* scanToolkit(
  toolkit: object,
  { only, container }: { only?: string[]; container: ServiceContainer },
  report: Report,
): Generator<[where: string, tool: ScannedTool]> {
  const isClass = typeof toolkit === 'function';
  const prototype: object = isClass ? (toolkit.prototype ?? {}) : toolkit;
  const className = prototype.constructor?.name || 'A toolkit';
  const { prefix } = toolkitOptions(prototype);
  const resolve = resolverOf(toolkit, container);
  const methods = inheritedMethods(prototype);
  const names: string[] = [];

  if (isClass) checkInjection(toolkit as Class, container, report);
  for (const member of ownDeclarations(prototype.constructor ?? {}).keys()) {
    report(
      `${className}.${String(member)}: a static method or a constructor cannot be a tool. Use an instance method.`,
    );
  }
  if (methods.size === 0) report(`${className}: it has no tools. Add @Tool({ description: '…' }) to a method.`);

  for (const [method, { tool: given, parameters, arity, reflected }] of methods) {
    const where = `${className}.${String(method)}`;
    if (!given) {
      report(`${where}: its parameters are decorated, but the method is not. Add @Tool({ description: '…' }).`);
      continue;
    }
    const name = toolName(method, given, prefix);
    names.push(name);
    if (only && !only.includes(name)) continue;

    const adoption = adopt(
      { toolkit, method, where, options: given, declarations: parameters, reflected },
      container,
      report,
    );
    const { options = given, declarations = parameters } = adoption ?? {};
    toolOptionMistakes(options).forEach((mistake) => report(`${where}: ${mistake}`));
    if (arity === undefined) report(`${where}: only a method can be a tool. Write it as a method, not as a property.`);
    if (!TOOL_NAME.test(name)) {
      report(
        `${where}: providers refuse the name ${JSON.stringify(name)}. ` +
          'Give it a name of up to 64 letters, digits, "_" and "-" that starts with a letter or "_".',
      );
    }
    const signature =
      adoption?.signature ?? scanSignature({ where, declarations, arity: arity ?? 0, reflected }, report);
    const definition = frozenCopy({ name, description: options.description, parameters: signature.schema.jsonSchema });
    const tool: ScannedTool = {
      ...signature,
      toolkit: className.replace(/^createTool\(.*/s, 'createTool'),
      definition,
      options: options.readOnly ? { ...options, idempotent: true } : options,
      returns: options.returns && returns().scanReturns(options.returns, { where, toolkit: prototype, method }),
      method,
      owner: prototype.constructor as Class,
      resolve,
    };
    yield [where, adoption?.complete(tool) ?? tool];
  }
  for (const name of only?.filter((picked) => !names.includes(picked)) ?? []) {
    report(`${className}: \`only\` names "${name}", which is not one of its tools. Pick from ${names.join(', ')}.`);
  }
}

/** An override keeps its parent's `@Tool` unless it has its own, and likewise its parent's parameter decorators. */
function inheritedMethods(prototype: object | null): Map<string | symbol, InheritedMethod> {
  if (prototype === null) return new Map();
  const methods = inheritedMethods(Object.getPrototypeOf(prototype));
  for (const [method, own] of ownDeclarations(prototype)) {
    const parent = methods.get(method);
    const reflected: unknown[] = Reflect.getOwnMetadata('design:paramtypes', prototype, method) ?? [];
    const count = Math.max(own.arity ?? 0, reflected.length);
    const keepsParameters = parent && own.parameters.length === 0 && count > 0 && count <= parent.parameters.length;
    methods.set(method, { ...(keepsParameters ? parent : { ...own, reflected }), tool: own.tool ?? parent?.tool });
  }
  return methods;
}

function toolName(method: string | symbol, options: ToolOptions, prefix: string | undefined): string {
  const name =
    options.name ??
    String(method)
      .replace(/([a-z\d])([A-Z])/g, '$1_$2')
      .replace(/([A-Z])([A-Z][a-z]{2})/g, '$1_$2')
      .toLowerCase();
  if (!prefix) return name;
  return /[_-]$/.test(prefix) ? prefix + name : `${prefix}_${name}`;
}
