import { Container } from 'typedi';
import { ownDeclarations } from '../../decorators/declarations';
import { isDeclaredToolkit } from '../../decorators/toolkit';
import { AgentExecutor, ToolRegistry, UsageError } from '../../index';
import type { ToolkitEntry } from '../../index';
import { ChangingToolkit } from '../../tools/scan/changing-toolkit';
import { isPlainObject } from '../../json/plain-json';
import { boundServices } from './bound-services';
import { rootModulesAmong } from './nest-entry';

export type Discovery = AgentExecutor | ToolRegistry | ToolkitEntry[];

type Exports = Record<string, unknown>;

/** What a module offers: an agent, or else a registry, a NestJS module or its toolkits. `only` names the one export to look at. */
export async function discover(
  exports: Exports,
  module: string,
  only?: string,
): Promise<Discovery | { nestModule: object }> {
  const names = Object.keys(exports).join(', ') || 'nothing';
  if (only && !Object.hasOwn(exports, only)) {
    throw new UsageError(`${module} has no export "${only}". It exports ${names}.`);
  }
  // CommonJS has no top-level await, so a module that must wait for something exports a promise.
  const main = await exports[only ?? 'default'];
  const values = [main, ...(only ? [] : Object.values(exports))].flatMap(unpacked);

  const theOne = <Kind>(kind: string, candidates: Kind[]): Kind | undefined => {
    if (candidates.includes(main as Kind)) return main as Kind;
    if (new Set(candidates).size <= 1) return candidates[0];
    throw new UsageError(`${module} has several ${kind}. Export the one to use, and name it with --export.`);
  };
  const bound = only ? [] : boundServices().filter(({ value }) => value instanceof AgentExecutor);
  const usual = bound.find(({ id }) => id === AgentExecutor);
  const held = usual
    ? [main instanceof AgentExecutor ? main : usual.value]
    : [...values, ...bound.map(({ value }) => value)];
  const agents = held.filter((value) => value instanceof AgentExecutor);
  const registries = values.filter((value) => value instanceof ToolRegistry);
  const found = theOne('agents', agents) ?? theOne('registries', registries);
  if (found) return found;
  const nestModule = theOne('NestJS modules', rootModulesAmong(values));
  if (nestModule) return { nestModule };
  const toolkits = toolkitsAmong(values);
  if (toolkits.length > 0) return toolkits;
  throw new UsageError(
    `Found no toolkit and no agent in ${module}, which exports ${only ? `${only} as something else` : names}. ` +
      'Export a class with @Tool methods, call registerAgent as the module loads, or export a NestJS module or a promise of the agent.',
  );
}

/** The items of a list, the values of an object that groups things, or else the value itself. */
function unpacked(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return isPlainObject(value) && !isPick(value) ? Object.values(value).flat() : [value];
}

function isPick(value: unknown): value is { toolkit: object; only?: string[] } {
  return isPlainObject(value) && isToolkit(value.toolkit);
}

function prototypeOf(toolkit: unknown): object | null {
  return typeof toolkit === 'function' ? (toolkit.prototype ?? null) : Object.getPrototypeOf(toolkit ?? 0);
}

function isToolkit(value: unknown): boolean {
  if (value instanceof ChangingToolkit) return true;
  for (let prototype = prototypeOf(value); prototype; prototype = Object.getPrototypeOf(prototype)) {
    if (ownDeclarations(prototype).size > 0 || isDeclaredToolkit(prototype)) return true;
  }
  return false;
}

/** Each toolkit once: a selection stands for its toolkit, an instance for its class, and a subclass for a mere base. */
function toolkitsAmong(values: unknown[]): ToolkitEntry[] {
  const entries = [...new Set(values)].filter((value) => isPick(value) || isToolkit(value)) as object[];
  const standsFor = (other: object, entry: object): boolean => {
    if (isPick(other) && other.toolkit === entry) return true;
    if (typeof entry !== 'function') return false;
    const prototype = prototypeOf(isPick(other) ? other.toolkit : other);
    return prototype === entry.prototype || (prototype instanceof entry && !Container.has(entry as never));
  };
  return entries.filter((entry) => !entries.some((other) => other !== entry && standsFor(other, entry)));
}
