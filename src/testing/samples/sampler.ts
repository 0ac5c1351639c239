import { fingerprint } from '../../json/json-value';
import { fits, Memo } from '../../schema/structure/fits';
import type { Rule } from '../../schema/structure/rule';
import { numbers, texts, valuesOf } from './scalars';

/** Where a value is wanted, and the rules of the values that hold it. */
interface Place {
  path: string;
  depth: number;
  holders: readonly Rule[];
}

const MAX_STEPS = 200_000;
/** Deeper than this, only what is required is filled in. */
const FULL_DEPTH = 4;

const TYPE_HINTS = {
  object: ['properties', 'required', 'additionalProperties', 'minProperties'],
  array: ['items', 'prefixItems', 'minItems'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
};

/** Searches for values that fit a schema. It proposes likely ones, and the validator that judges real calls decides. */
export class Sampler {
  /** The path of the innermost value that could not be made, in the last attempt. */
  stuckAt = '';
  private steps = 0;

  constructor(private readonly withOptional: boolean) {}

  /** Distinct values that fit all the rules, always in the same order. */
  *values(rules: readonly Rule[], place: Place = { path: '', depth: 0, holders: [] }): Generator<unknown> {
    const seen = new Set<string>();
    for (const reading of readings(rules, [])) {
      if (++this.steps > MAX_STEPS) return;
      if (reading.some((rule) => isRepeating(rule, place))) continue;
      for (const value of this.proposals(reading, { ...place, holders: [...place.holders, ...reading] })) {
        if (++this.steps > MAX_STEPS) return;
        if (!rules.every((rule) => fits(rule, value, new Memo())) || seen.has(fingerprint(value))) continue;
        seen.add(fingerprint(value));
        yield value;
      }
    }
  }

  private *proposals(rules: Rule[], place: Place): Generator<unknown> {
    if (rules.some((rule) => rule.forbidden)) return;
    const schemas = rules.map((rule) => rule.schema);
    const given = [...valuesOf<unknown>(schemas, 'examples').flat(), ...valuesOf<unknown>(schemas, 'default')];
    yield* given.filter((value) => value !== null);
    const options = rules.find((rule) => rule.options)?.options;
    if (options) return yield* options;

    const hinted = Object.entries(TYPE_HINTS).filter(([, keywords]) => valuesOf(schemas, ...keywords).length > 0);
    const types = new Set([...hinted.map(([type]) => type), 'string', 'number', 'boolean', 'object', 'array', 'null']);
    const allows = (type: string): boolean =>
      rules.every((rule) => rule.types?.some((own) => own.replace('integer', 'number') === type) ?? true);
    for (const type of [...types].filter(allows)) {
      if (type === 'string') yield* texts(schemas);
      else if (type === 'number') yield* numbers(schemas);
      else if (type === 'object') yield* this.objects(rules, place);
      else if (type === 'array') yield* this.lists(rules, place);
      else yield* type === 'null' ? [null] : [false, true];
    }
  }

  private *objects(rules: Rule[], place: Place): Generator<object> {
    const schemas = rules.map((rule) => rule.schema);
    const fill = (object: Map<string, unknown>, key: string): boolean => {
      const { done, value } = this.members(rules, key, place).next();
      if (!done) object.set(key, value);
      return !done;
    };

    const required = new Map<string, unknown>();
    for (const key of new Set(rules.flatMap((rule) => rule.required))) {
      const path = pathOf(place, key);
      if (fill(required, key)) continue;
      if (!this.stuckAt.startsWith(path)) this.stuckAt = path;
      return;
    }
    const optional = [...new Set(rules.flatMap((rule) => [...rule.properties.keys()]))].filter(
      (key) => !required.has(key),
    );
    const least = Math.max(0, ...valuesOf(schemas, 'minProperties'));
    for (const key of required.size < least ? this.spareKeys(rules, optional) : []) {
      if (!required.has(key)) fill(required, key);
      if (required.size >= least) break;
    }

    const full = (): object => {
      const object = new Map(required);
      for (const key of optional) fill(object, key);
      return Object.fromEntries(object);
    };
    const isShallow = place.depth < FULL_DEPTH;
    if (this.withOptional && isShallow) yield full();
    yield Object.fromEntries(required);
    if (!this.withOptional && isShallow) yield full();
    for (const key of new Set([...required.keys(), ...(isShallow ? optional : [])])) {
      for (const value of this.members(rules, key, place)) yield Object.fromEntries([...required, [key, value]]);
    }
  }

  /** Names for the properties that `minProperties` asks for. */
  private *spareKeys(rules: Rule[], optional: string[]): Generator<string> {
    yield* optional;
    for (const [pattern] of rules.flatMap((rule) => rule.patternProperties))
      yield* texts([{ pattern: pattern.source }]);
    const names = this.values(rules.flatMap((rule) => rule.propertyNames ?? []));
    for (const name of names) if (typeof name === 'string') yield name;
  }

  private *lists(rules: Rule[], place: Place): Generator<unknown[]> {
    const schemas = rules.map((rule) => rule.schema);
    const least = Math.max(0, ...valuesOf(schemas, 'minItems'));
    const usual = place.depth < FULL_DEPTH ? Math.max(1, ...rules.map((rule) => rule.firstItems.length)) : 0;
    const length = Math.min(Math.max(least, usual), ...valuesOf(schemas, 'maxItems'));
    const isUnique = valuesOf<boolean>(schemas, 'uniqueItems').includes(true);

    const items: unknown[] = [];
    const taken = new Set<string>();
    for (let index = 0; index < length && items.length === index; index++) {
      for (const item of this.members(rules, index, place)) {
        if (isUnique && taken.has(fingerprint(item))) continue;
        taken.add(fingerprint(item));
        items.push(item);
        break;
      }
    }
    if (items.length < least) return;
    yield items;
    if (items.length > 0) for (const first of this.members(rules, 0, place)) yield [first, ...items.slice(1)];
    yield [];
  }

  private members(rules: Rule[], key: string | number, place: Place): Generator<unknown> {
    const memberRules = rules.flatMap((rule) => rule.member(key) ?? []);
    return this.values(memberRules, { ...place, path: pathOf(place, key), depth: place.depth + 1 });
  }
}

/** A recursive schema is followed into itself once. */
function isRepeating(rule: Rule, { holders }: Place): boolean {
  const hasMembers = rule.properties.size > 0 || rule.firstItems.length > 0 || rule.otherItems || rule.otherProperties;
  return Boolean(hasMembers) && holders.indexOf(rule) !== holders.lastIndexOf(rule);
}

function pathOf({ path }: Place, key: string | number): string {
  return typeof key === 'number' ? `${path}[${key}]` : path ? `${path}.${key}` : key;
}

/** Each way to satisfy the rules, as a flat list: with `allOf` and `$ref` followed, and one branch of every choice. */
function* readings(open: readonly Rule[], taken: Rule[], choices: Rule[][][] = []): Generator<Rule[]> {
  const [rule, ...rest] = open;
  if (!rule) {
    if (choices.length === 0) yield taken;
    for (const branch of choices[0] ?? []) yield* readings(branch, taken, choices.slice(1));
  } else if (taken.includes(rule)) {
    yield* readings(rest, taken, choices);
  } else {
    const own = rule.unions.map(({ branches }) => branches.map((branch) => [branch]));
    const { test, met = [], unmet = [] } = rule.condition ?? {};
    if (test) own.push([[test, met].flat(), [unmet].flat()]);
    yield* readings([...rule.parts, ...rest], [...taken, rule], [...choices, ...own]);
  }
}
