import { isObject, rewrite } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import { readJson } from '../json/read-json';
import { formatPath, keysOf } from './problems';
import type { Findings, Path } from './problems';
import { membersOf, withBranches } from './structure/branches';
import { isBlank } from './structure/repair';
import type { Rule } from './structure/rule';
import type { Structure } from './structure/structure';

/** The paths at which `null` was sent, and which repair left out. */
export function droppedNulls(sent: unknown, repaired: unknown): string[] {
  const paths: string[] = [];
  const visit = (before: unknown, after: unknown, parent: Path): void => {
    if (before === after || typeof after !== 'object' || after === null) return;
    // Repair unpacks JSON text.
    const { value: source } = (typeof before === 'string' ? readJson(before.trim()) : { value: before }) as {
      value: object;
    };
    for (const [key, member] of Array.isArray(source) ? source.entries() : Object.entries(source)) {
      if (Object.hasOwn(after, key)) visit(member, (after as JsonObject)[key], { parent, key });
      else if (member === null) paths.push(formatPath({ parent, key }));
    }
  };
  visit(sent, repaired, undefined);
  return paths;
}

/** The JSON without each optional `""` that a validator refused, or the very same JSON if there is none. */
export function withoutRefusedBlanks(json: unknown, findings: Findings, structure: Structure): unknown {
  const without = (value: unknown, rules: Rule[], keys: (string | number)[]): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    const [next, ...rest] = keys;
    return rewrite(value, (member, key) => {
      if (key !== next) return member;
      if (rest.length > 0) return without(member, membersOf(rules, key), rest);
      const isOptional = isObject(value) && rules.flatMap(withBranches).some((rule) => rule.isOptional(key as string));
      return isOptional && isBlank(member) ? undefined : member;
    });
  };
  const refused = findings.list.filter(({ custom, path }) => custom && path);
  return refused.reduce((value, { path }) => without(value, [structure.rule], keysOf(path)), json);
}
