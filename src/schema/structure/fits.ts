import { isObject } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import type { Rule } from './rule';

/** Results for pairs of a shared rule and a value, kept for one check. */
export class Memo<Result> {
  private results?: Map<Rule, Map<unknown, Result>>;

  recall(rule: Rule, value: unknown, compute: () => Result): Result {
    let byValue = (this.results ??= new Map()).get(rule);
    if (!byValue) this.results.set(rule, (byValue = new Map()));
    if (!byValue.has(value)) byValue.set(value, compute());
    return byValue.get(value);
  }
}

export function hasType(value: unknown, type: string): boolean {
  switch (type) {
    case 'integer':
      return Number.isSafeInteger(value);
    case 'number':
      return Number.isFinite(value);
    case 'array':
      return Array.isArray(value);
    case 'object':
      return isObject(value);
    case 'null':
      return value === null;
    default:
      return typeof value === type;
  }
}

export function fitsType(rule: Rule, value: unknown): boolean {
  if (!rule.types) return !rule.forbidden;
  for (const type of rule.types) if (hasType(value, type)) return true;
  return false;
}

/** Whether the value itself is right, leaving aside its members and any subschemas. */
export function fitsAlone(rule: Rule, value: unknown): boolean {
  if (!fitsType(rule, value)) return false;
  for (const test of rule.tests) if (!test(value as never)) return false;
  return true;
}

/** Whether a JSON value is valid. It stops at the first fault. */
export function fits(rule: Rule | undefined, value: unknown, memo: Memo<boolean>): boolean {
  if (!rule) return true;
  if (!rule.shared || typeof value !== 'object') return fitsWhole(rule, value, memo);
  return memo.recall(rule, value, () => fitsWhole(rule, value, memo));
}

/** The `then` or the `else` that applies to a value. */
export function consequence({ condition }: Rule, value: unknown, memo: Memo<boolean>): Rule | undefined {
  return condition && (fits(condition.test, value, memo) ? condition.met : condition.unmet);
}

export function fitsUnion(
  { branches, exclusive }: Rule['unions'][number],
  value: unknown,
  memo: Memo<boolean>,
): boolean {
  const isMatch = (branch: Rule): boolean => fits(branch, value, memo);
  return exclusive ? branches.filter(isMatch).length === 1 : branches.some(isMatch);
}

function fitsWhole(rule: Rule, value: unknown, memo: Memo<boolean>): boolean {
  if (!fitsAlone(rule, value)) return false;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) if (!fits(rule.member(index), value[index], memo)) return false;
  } else if (isObject(value) && !fitsProperties(rule, value, memo)) {
    return false;
  }
  for (const part of rule.parts) if (!fits(part, value, memo)) return false;
  for (const union of rule.unions) if (!fitsUnion(union, value, memo)) return false;
  return !(rule.not && fits(rule.not, value, memo)) && fits(consequence(rule, value, memo), value, memo);
}

function fitsProperties(rule: Rule, object: JsonObject, memo: Memo<boolean>): boolean {
  for (const key of rule.required) if (!Object.hasOwn(object, key)) return false;
  for (const key of Object.keys(object)) {
    if (!fits(rule.member(key), object[key], memo) || !fits(rule.propertyNames, key, memo)) return false;
  }
  return true;
}
