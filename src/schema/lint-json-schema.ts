import type { JsonSchema } from '../messages/tool-definition';
import { isObject } from '../json/json-value';
import { isText } from '../options/check-options';
import { CONSTRAINTS, isPattern } from './keywords';
import { resolvePointer } from './structure/rule';
import { HOLDERS, IN_PLACE, NAMED_HOLDERS, subschemas } from './structure/subschemas';

type Demand = [string, (value: unknown) => boolean];

const TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
const isSchema = (value: unknown): boolean => isObject(value) || typeof value === 'boolean';
const isListOf = (value: unknown, test: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.every(test);
const isFilled = (value: unknown): boolean => Array.isArray(value) && value.length > 0;
const isSchemaMap = (value: unknown): boolean => isObject(value) && Object.values(value).every(isSchema);
const each = (keywords: string[], demand: Demand): [string, Demand][] => keywords.map((keyword) => [keyword, demand]);

/** What each keyword must hold. A later entry replaces an earlier one. */
const DEMANDS = new Map<string, Demand>([
  ...[...CONSTRAINTS].map(([keyword, { takes }]): [string, Demand] => [keyword, takes]),
  ...each(HOLDERS, ['a schema', isSchema]),
  ...each(NAMED_HOLDERS, ['an object of schemas', isSchemaMap]),
  ...each(['allOf', 'anyOf', 'oneOf'], ['a list of schemas', (value) => isFilled(value) && isListOf(value, isSchema)]),
  ['prefixItems', ['a list of schemas', (value) => isListOf(value, isSchema)]],
  ['items', ['a schema', (value) => isSchema(value) || isListOf(value, isSchema)]],
  [
    'patternProperties',
    ['an object of schemas by pattern', (map) => isSchemaMap(map) && Object.keys(map!).every(isPattern)],
  ],
  [
    'type',
    [
      `among ${TYPES.join(', ')}`,
      (type) => isFilled([type].flat()) && [type].flat().every((name) => TYPES.includes(name)),
    ],
  ],
  ['required', ['a list of property names, on the object that has them', (value) => isListOf(value, isText)]],
  ['enum', ['a list of at least one value', isFilled]],
  ['$ref', ['a string', isText]],
]);

/** Whether a keyword holds what it must. An unknown one may hold anything. */
export function fitsKeyword(keyword: string, value: unknown): boolean {
  return DEMANDS.get(keyword)?.[1](value) ?? true;
}

/** The mistakes in a hand-written JSON Schema that one walk can find. Unknown keywords and formats are none. */
export function lintJsonSchema(root: JsonSchema): string[] {
  const all = [...subschemas(root)];
  const seen = new Set<unknown>(all.map(([schema]) => schema));
  // With these, a reference may mean something that only ajv can work out.
  const hasNames = all.some(([schema]) => (schema !== root && schema.$id) || schema.$anchor || schema.$dynamicAnchor);
  const mistakes: string[] = [];
  for (const [schema, pointer] of all) {
    for (const [keyword, value] of Object.entries(schema)) {
      const [wanted, test] = DEMANDS.get(keyword) ?? [];
      if (test && !test(value)) mistakes.push(`${pointer}/${keyword} must be ${wanted}`);
    }
    if (typeof schema.$ref !== 'string') continue;
    const target = resolvePointer(root, schema.$ref);
    if (!isSchema(target)) {
      const isByName = hasNames || (typeof root.$id === 'string' && schema.$ref.startsWith(root.$id));
      if (!isByName) mistakes.push(`${pointer}/$ref must point within the schema, and "${schema.$ref}" does not`);
    } else if (leadsTo(schema, target, root, new Set())) {
      mistakes.push(`${pointer}/$ref must not lead straight back to itself`);
    } else if (!seen.has(target)) {
      // A target under a keyword of the author's own, such as components, has not been walked yet.
      seen.add(target);
      all.push(...subschemas(target, schema.$ref));
    }
  }
  return mistakes;
}

function leadsTo(goal: JsonSchema, schema: unknown, root: JsonSchema, seen: Set<unknown>): boolean {
  if (schema === goal) return true;
  if (!isObject(schema) || seen.has(schema)) return false;
  seen.add(schema);
  const next = IN_PLACE.flatMap((keyword) => schema[keyword] ?? []);
  if (typeof schema.$ref === 'string') next.push(resolvePointer(root, schema.$ref) ?? false);
  return next.some((inner) => leadsTo(goal, inner, root, seen));
}
