import { isObject } from '../../json/json-value';
import { fits, fitsType } from './fits';
import type { Memo } from './fits';
import type { Rule } from './rule';

/** A rule and all that its `$ref` and `allOf` bring in. */
export function withParts(rule: Rule): Rule[] {
  return [rule, ...rule.parts.flatMap(withParts)];
}

/** A rule, its parts, and every branch of their unions. */
export function withBranches(rule: Rule): Rule[] {
  return [rule, ...[...rule.parts, ...rule.unions.flatMap(({ branches }) => branches)].flatMap(withBranches)];
}

/** The rules that any form of a value has for one of its members. */
export function membersOf(rules: Rule[], key: string | number): Rule[] {
  return [...new Set(rules.flatMap(withBranches).flatMap((rule) => rule.member(key) ?? []))];
}

/** Whether a branch of a union is meant for values of this type. */
export function takesType(branch: Rule, value: unknown): boolean {
  return withParts(branch).every(
    (rule) =>
      fitsType(rule, value) && rule.unions.every(({ branches }) => branches.some((inner) => takesType(inner, value))),
  );
}

/** The values to which a branch limits a property. */
export function tagsOf(branch: Rule, key: string): readonly unknown[] | undefined {
  const properties = withParts(branch).flatMap((rule) => rule.properties.get(key) ?? []);
  return properties.flatMap(withParts).find((rule) => rule.options)?.options;
}

/** The property that tells the branches apart, such as `kind`: each gives it values of its own. */
export function discriminatorOf(branches: Rule[]): string | undefined {
  if (branches.length < 2) return undefined;
  const keys = withParts(branches[0]).flatMap((rule) => [...rule.properties.keys()]);
  return keys.find((key) => {
    const tags = branches.map((branch) => tagsOf(branch, key));
    return tags.every(Boolean) && new Set(tags.flat()).size === tags.flat().length;
  });
}

/** The branches that a value's type and discriminator leave. */
export function likelyBranches(branches: Rule[], value: unknown): Rule[] {
  const typed = branches.filter((branch) => takesType(branch, value));
  const key = isObject(value) ? discriminatorOf(typed) : undefined;
  if (key === undefined) return typed;
  return typed.filter((branch) => tagsOf(branch, key)!.includes((value as Record<string, unknown>)[key]));
}

/** How far a value is from a branch: the count of its members that are missing or wrong. */
export function distance(branch: Rule, value: unknown, memo: Memo<boolean>): number {
  if (!takesType(branch, value)) return Infinity;
  if (typeof value !== 'object' || value === null) return 0;
  let count = 0;
  for (const rule of withParts(branch)) {
    if (isObject(value)) count += rule.required.filter((key) => !Object.hasOwn(value, key)).length;
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (!fits(rule.member(key), member, memo)) count++;
    }
  }
  return count;
}

export function indexOfLeast(numbers: number[]): number {
  return numbers.indexOf(Math.min(...numbers));
}
