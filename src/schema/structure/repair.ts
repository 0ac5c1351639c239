import { MAX_ARGUMENT_DEPTH, readJson } from '../../json/read-json';
import { fingerprint, rewrite } from '../../json/json-value';
import { distance, indexOfLeast, likelyBranches } from './branches';
import { respellDate, toDate } from './dates';
import { consequence, fits, fitsAlone, fitsType, fitsUnion, Memo } from './fits';
import { dateSchemas } from './rule';
import type { Rule } from './rule';

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

export const isBlank = (value: unknown): boolean => typeof value === 'string' && value.trim() === '';

/** Mends the slips in one input that can be mended without loss. It copies what it changes, and nothing else. */
export class Repair {
  /** Numbers that were not written as JavaScript would write them, so their text is unknown. */
  private readonly respelled: Set<number>;
  private readonly results = new Memo<unknown>();
  private readonly readings = new Map<string, unknown>();

  constructor(
    private readonly memo: Memo<boolean>,
    /** The same rule without the keywords that the user's validators judge. */
    private readonly judgeOf: (rule: Rule) => Rule,
    respelled: readonly number[] = [],
  ) {
    this.respelled = new Set(respelled);
  }

  /** The result may still be invalid: then it is as near as repair can get, so that feedback names only real faults. */
  apply(rule: Rule | undefined, value: unknown, depth = 0): unknown {
    if (!rule || depth > MAX_ARGUMENT_DEPTH || fits(rule, value, this.memo)) return value;
    if (!rule.shared) return this.mend(rule, value, depth);
    return this.results.recall(rule, value, () => this.mend(rule, value, depth));
  }

  private mend(rule: Rule, input: unknown, depth: number): unknown {
    let value = fitsAlone(rule, input) ? input : this.convert(rule, input);
    if (typeof value === 'object' && value !== null && fitsType(rule, value)) {
      value = rewrite(value, (member, key) =>
        this.meansAbsent(rule, key, member) ? undefined : this.apply(rule.member(key), member, depth + 1),
      );
    }
    for (const part of rule.parts) value = this.apply(part, value, depth);
    for (const union of rule.unions) {
      if (!fitsUnion(union, value, this.memo)) value = this.choose(union.branches, value, depth);
    }
    return this.apply(consequence(rule, value, this.memo), value, depth);
  }

  /** Models fill an optional argument that they do not need with `null` or `""`. */
  private meansAbsent(rule: Rule, key: string | number, member: unknown): boolean {
    if ((member !== null && !isBlank(member)) || typeof key !== 'string' || !rule.isOptional(key)) return false;
    const property = rule.properties.get(key)!;
    return !fits(member === null ? property : this.judgeOf(property), member, this.memo);
  }

  /** A union is repaired only when every branch that can be reached gives the same value. */
  private choose(branches: Rule[], value: unknown, depth: number): unknown {
    // A text may stand for any type. A number that breaks the bounds of its own branch must not slip into another.
    const likely = typeof value === 'string' ? [] : likelyBranches(branches, value);
    const tried = likely.length > 0 ? likely : branches;
    const results = tried.map((branch) => this.apply(branch, value, depth));
    const valid = results.filter((result, index) => fits(tried[index], result, this.memo));
    if (valid.length > 0) return valid.length === 1 || new Set(valid.map(meaningOf)).size === 1 ? valid.at(-1) : value;
    if (tried.length === 1) return results[0];
    const distances = results.map((result, index) =>
      likelyBranches(tried, result).includes(tried[index]) ? distance(tried[index], result, this.memo) : Infinity,
    );
    return distances.some(Number.isFinite) ? results[indexOfLeast(distances)] : value;
  }

  private convert(rule: Rule, value: unknown): unknown {
    if (typeof value === 'boolean') return matchOption(rule, String(value)) ?? value;
    if (typeof value === 'number') {
      if (this.respelled.has(value) || !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return value;
      const wantsText = !fitsType(rule, value) && rule.types?.includes('string');
      return matchOption(rule, String(value)) ?? (wantsText ? String(value) : value);
    }
    if (typeof value !== 'string') return value;
    const text = value.trim();
    const option = matchOption(rule, text);
    if (option !== undefined) return option;
    const { format } = rule.schema;
    if (format === 'date' || format === 'date-time') {
      return respellDate(text, format, dateSchemas.has(rule.schema)) ?? value;
    }
    return fitsType(rule, value) ? value : (this.parse(text, rule.types ?? []) ?? value);
  }

  private parse(text: string, types: readonly string[]): unknown {
    if (types.includes('boolean') && /^(true|false)$/i.test(text)) return text.length === 4;
    if ((types.includes('number') || types.includes('integer')) && JSON_NUMBER.test(text)) {
      const reading = readJson(text);
      return 'value' in reading ? reading.value : undefined;
    }
    if (!(types.includes('object') && text[0] === '{') && !(types.includes('array') && text[0] === '['))
      return undefined;
    // Every branch of a union must get the same object, or nothing about it would be remembered.
    if (!this.readings.has(text)) {
      const reading = readJson(text);
      this.readings.set(text, 'value' in reading ? reading.value : undefined);
      if ('value' in reading) reading.respelled?.forEach((number) => this.respelled.add(number));
    }
    return this.readings.get(text);
  }
}

/** A day and its midnight in UTC mean the same. */
function meaningOf(value: unknown): unknown {
  return (typeof value === 'string' ? toDate(value)?.getTime() : undefined) ?? fingerprint(value);
}

/** The one allowed value that reads like the text, letter case aside. */
function matchOption({ options }: Rule, text: string): unknown {
  if (!options) return undefined;
  const lower = text.toLowerCase();
  const alike = options.filter((option) => typeof option !== 'object' && String(option).toLowerCase() === lower);
  return alike.length === 1 && text !== '' ? alike[0] : undefined;
}
