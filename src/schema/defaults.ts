import type { Awaitable } from '../async/promises';
import { isJson } from '../json/is-json';
import { copy, fingerprint, isObject } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import { jsonProblem, setOwn } from '../json/plain-json';
import { asJson } from './as-json';
import type { Flatten } from './as-json';
import type { Default } from './input-schema';
import { Findings, formatPath, keysOf } from './problems';
import type { Path } from './problems';
import { membersOf, withBranches } from './structure/branches';
import { fits, Memo } from './structure/fits';
import type { Rule } from './structure/rule';
import type { Structure } from './structure/structure';

interface Checker {
  structure: Structure;
  flatten?: Flatten;
  rebuild(json: unknown, findings: Findings): Awaitable<{ value: unknown }>;
}

/** A property that was left out, and that has a value all the same. */
interface Gap {
  path: NonNullable<Path>;
  /** That value, as JSON. */
  outcome: unknown;
  /** The schema's `default`. */
  shown: unknown;
  /** What might be sent to get that value, the likeliest first. */
  candidates: unknown[];
}

/**
 * The JSON with its defaults filled in. They are read from the value that was built, so one that differs each time is
 * the one that the method gets. A default is filled in only if sending it gives the same: a transform may change it,
 * and a validator may refuse it.
 */
export function withDefaults(json: unknown, value: unknown, { structure, flatten, rebuild }: Checker): unknown {
  let gaps = [...gapsOf(json, asJson(value, flatten), [structure.rule], undefined)];
  while ((gaps = gaps.filter(({ candidates }) => candidates.length > 0)).length > 0) {
    const filled = fill(json, gaps);
    const findings = new Findings();
    structure.explain(filled, findings);
    const built = rebuild(filled, findings);
    if (!('value' in built)) {
      built.catch(() => {});
      return fill(
        json,
        gaps.filter(({ candidates: [first], shown }) => fingerprint(first) === fingerprint(shown)),
      );
    }
    // zod builds no value beside a problem.
    const outcomes = asJson(built.value, flatten);
    const wrong = gaps.filter(({ path, outcome }) =>
      findings.list.length > 0 ? findings.hasWithin(path) : fingerprint(at(outcomes, path)) !== fingerprint(outcome),
    );
    if (wrong.length === 0) return findings.list.length === 0 ? filled : json;
    for (const { candidates } of wrong) candidates.shift();
  }
  return json;
}

/** The defaults in `value` that `json` lacks. */
export function defaultsBeyond(
  json: unknown,
  value: unknown,
  { structure, flatten }: Omit<Checker, 'rebuild'>,
): Default[] {
  const gaps = [...gapsOf(json, asJson(value, flatten), [structure.rule], undefined)];
  return gaps
    .filter(({ outcome }) => outcome !== undefined)
    .map(({ path, outcome }) => ({
      path: formatPath(path),
      text: fingerprint(outcome),
      replace(text) {
        const [old, next] = [at(value, path), isJson(text) ? JSON.parse(text) : undefined];
        const isAlike =
          typeof old === typeof next && !jsonProblem(old, '') && fingerprint(old) === fingerprint(outcome);
        return isAlike && Reflect.set(at(value, path.parent) as object, path.key, next);
      },
    }));
}

function* gapsOf(json: unknown, built: unknown, rules: Rule[], parent: Path): Generator<Gap> {
  if (typeof json !== 'object' || json === null || typeof built !== 'object' || built === null) return;
  for (const [key, outcome] of Array.isArray(built) ? built.entries() : Object.entries(built)) {
    const [path, members] = [{ parent, key }, membersOf(rules, key)];
    if (Object.hasOwn(json, key)) yield* gapsOf((json as JsonObject)[key], outcome, members, path);
    else if (isObject(json) && rules.flatMap(withBranches).some((rule) => rule.isOptional(key as string))) {
      const shown = members.find(({ schema }) => 'default' in schema)?.schema.default;
      const candidates = [outcome, shown].filter(
        (candidate) => !jsonProblem(candidate, '') && members.some((rule) => fits(rule, candidate, new Memo())),
      );
      yield { path, outcome, shown, candidates };
    }
  }
}

function fill(json: unknown, gaps: Gap[]): unknown {
  const filled = copy(json);
  for (const { path, candidates } of gaps) {
    setOwn(at(filled, path.parent) as JsonObject, path.key as string, copy(candidates[0]));
  }
  return filled;
}

function at(json: unknown, path: Path): unknown {
  return keysOf(path).reduce((value, key) => (value as JsonObject | undefined)?.[key], json);
}
