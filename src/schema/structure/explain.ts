import { readJson } from '../../json/read-json';
import { isObject } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import type { Findings, Path } from '../problems';
import { discriminatorOf, distance, indexOfLeast, likelyBranches, tagsOf, takesType, withParts } from './branches';
import { dateCause } from './dates';
import { alternatives, expectation, listOf, oneOf, received } from './expectation';
import { consequence, fits, fitsAlone, fitsType, fitsUnion } from './fits';
import type { Memo } from './fits';
import { JSON_NUMBER } from './repair';
import type { Rule } from './rule';

/** Says everything that is wrong with a value, in words that a model can act on. */
export class Explanation {
  private readonly visited = new Map<Rule, Set<unknown>>();

  constructor(
    private readonly findings: Findings,
    private readonly memo: Memo<boolean>,
  ) {}

  add(rule: Rule | undefined, value: unknown, path: Path): void {
    if (!rule || fits(rule, value, this.memo) || this.isExplained(rule, value)) return;
    if (!fitsAlone(rule, value)) this.findings.add(path, () => mismatch(expectation(rule), [rule], value));
    if (!fitsType(rule, value)) return;
    if (Array.isArray(value)) {
      for (let key = 0; key < value.length; key++) this.add(rule.member(key), value[key], { parent: path, key });
    } else if (isObject(value)) {
      this.addProperties(rule, value, path);
    }
    for (const part of rule.parts) this.add(part, value, path);
    for (const union of rule.unions)
      if (!fitsUnion(union, value, this.memo)) this.addUnion(union.branches, value, path);
    if (rule.not && fits(rule.not, value, this.memo)) {
      this.findings.add(path, () => `must not be ${alternatives([rule.not!])}`);
    }
    this.add(consequence(rule, value, this.memo), value, path);
  }

  private isExplained(rule: Rule, value: unknown): boolean {
    if (!rule.shared || typeof value !== 'object' || value === null) return false;
    const values = this.visited.get(rule) ?? new Set();
    if (values.has(value)) return true;
    this.visited.set(rule, values.add(value));
    return false;
  }

  private addProperties(rule: Rule, object: JsonObject, parent: Path): void {
    for (const key of rule.required) {
      if (Object.hasOwn(object, key)) continue;
      const member = rule.member(key);
      this.findings.add({ parent, key }, () => `is required${member ? `; expected ${expectation(member)}` : ''}`);
    }
    for (const key of Object.keys(object)) {
      const member = rule.member(key);
      if (member?.forbidden) this.findings.add({ parent, key }, () => unknownKey(rule, parent));
      else this.add(member, object[key], { parent, key });
      if (!fits(rule.propertyNames, key, this.memo)) {
        this.findings.add({ parent, key }, () => `expected as a key ${expectation(rule.propertyNames!)}`);
      }
    }
  }

  /** Goes into one branch only: the faults against all the others would be noise, and exponentially many. */
  private addUnion(branches: Rule[], value: unknown, path: Path): void {
    if (branches.some((branch) => fits(branch, value, this.memo))) {
      return this.findings.add(
        path,
        () => `fits more than one form; expected exactly one of: ${alternatives(branches)}`,
      );
    }
    const likely = likelyBranches(branches, value);
    const isComposite = typeof value === 'object' && value !== null;
    if (isComposite && likely.length === 1) return this.add(likely[0], value, path);

    const typed = branches.filter((branch) => takesType(branch, value));
    const key = discriminatorOf(typed);
    if (isObject(value) && key !== undefined) {
      return this.findings.add({ parent: path, key }, () => {
        const expected = oneOf(typed.flatMap((branch) => tagsOf(branch, key)));
        return Object.hasOwn(value, key) ? mismatch(expected, [], value[key]) : `is required; expected ${expected}`;
      });
    }
    if (!isComposite || likely.length === 0) {
      return this.findings.add(path, () => mismatch(alternatives(branches), branches.flatMap(withParts), value));
    }
    this.findings.add(path, () => `expected ${alternatives(branches)}`);
    this.add(likely[indexOfLeast(likely.map((branch) => distance(branch, value, this.memo)))], value, path);
  }
}

function unknownKey(rule: Rule, parent: Path): string {
  const properties = withParts(rule).flatMap((part) => [...part.properties]);
  const names = [...new Set(properties.filter(([, member]) => !member.forbidden).map(([name]) => name))];
  names.push(...rule.patternProperties.map(([pattern]) => `names matching /${pattern.source}/`));
  const denial = `there is no such ${parent ? 'property' : 'argument'}`;
  if (withParts(rule).some(({ unions }) => unions.length > 0)) return denial;
  return `${denial}; expected ${names.length > 0 ? `only ${listOf(names)}` : 'none'}`;
}

function mismatch(expected: string, rules: Rule[], value: unknown): string {
  const cause = rules.map((rule) => causeOf(rule, value)).findLast(Boolean);
  return `expected ${expected}; received ${received(value)}${cause ? ` (${cause})` : ''}`;
}

/** Why a value that looks near enough was not repaired. */
function causeOf({ types = [], schema: { format } }: Rule, value: unknown): string | undefined {
  if (typeof value === 'number') {
    if (types.includes('integer') && Math.abs(value) > Number.MAX_SAFE_INTEGER) return 'too large to be read exactly';
    return types.join() === 'string' ? 'put it in quotes, so that every digit is kept' : undefined;
  }
  if (typeof value !== 'string') return undefined;
  if (format === 'date' || format === 'date-time') return dateCause(value, format);
  if (types.includes('string')) return undefined;
  const text = value.trim();
  const isJsonText = (types.includes('object') || types.includes('array')) && /^[[{]/.test(text);
  const isNumberText = (types.includes('integer') || types.includes('number')) && JSON_NUMBER.test(text);
  const reading = isJsonText || isNumberText ? readJson(text) : undefined;
  if (!reading || !('problem' in reading)) return undefined;
  return isJsonText ? `the text ${reading.problem.replace(/\.( Received:.*)?$/s, '')}` : 'too large to be read exactly';
}
