import type { JsonSchema } from '../../index';
import { isObject } from '../../json/json-value';
import { withoutUnusedDefinitions } from '../../schema/unused-definitions';
import { fitsKeyword, lintJsonSchema } from '../../schema/lint-json-schema';
import { toRegExp } from '../../schema/structure/formats';
import { resolvePointer } from '../../schema/structure/rule';
import { NAMED_HOLDERS, subschemas } from '../../schema/structure/subschemas';

/** What means something else, or nothing, in another language's regular expressions: `\w`, `\z`, `[[:alpha:]]`, `(?i)`. */
const DIALECT = /\\[A-Za-ce-z]|\[:|&&|\(\?[^:=!]/;

/** These tie a schema to a draft or an address. References are rewritten so that they need none. */
const NAMING = [
  '$schema',
  '$id',
  'id',
  '$anchor',
  '$dynamicAnchor',
  '$dynamicRef',
  '$recursiveAnchor',
  '$recursiveRef',
];

/** With these, a subschema that accepts more can make the whole accept less. */
const INVERTING = ['not', 'if', 'then', 'else', 'maxContains', 'unevaluatedItems', 'unevaluatedProperties'];

/**
 * A server's input schema, less all that we might judge otherwise than the server does. So it never refuses a call
 * that the server would take. A format or a foreign pattern moves to the description, where the model still reads it.
 */
export function usableSchema(given: unknown): JsonSchema {
  const root: JsonSchema = isObject(given) ? JSON.parse(JSON.stringify(given)) : {};
  const names = pointersByName(root);
  const all = new Set([...subschemas(root)].map(([schema]) => schema));
  let isLoosened = false;
  for (const schema of all) {
    const target = resolveReference(schema, root, names);
    // One under a keyword of the author's own, such as components, has not been walked yet.
    if (!all.has(target as JsonSchema)) for (const [inner] of subschemas(target)) all.add(inner);
    updateDraft(schema);
    isLoosened = loosen(schema) || isLoosened;
    for (const keyword of NAMING) delete schema[keyword];
  }
  // Only references that go round in a circle, or into a part that was dropped, can still be wrong.
  const hasBadReference = lintJsonSchema(root).length > 0;
  for (const schema of all) {
    if (hasBadReference) delete schema.$ref;
    if (isLoosened || hasBadReference) keepLoose(schema);
  }
  return { type: 'object', ...withoutUnusedDefinitions(root) };
}

function pointersByName(root: JsonSchema): Map<unknown, string> {
  const names = new Map<unknown, string>();
  for (const [{ $id, id, $anchor }, pointer] of subschemas(root)) {
    for (const name of [$id, id, $anchor && `#${$anchor}`]) if (typeof name === 'string') names.set(name, pointer);
  }
  return names;
}

/** Makes a reference a pointer and gives its target. One that leads nowhere is left for `loosen` to drop. */
function resolveReference(schema: JsonSchema, root: JsonSchema, names: Map<unknown, string>): unknown {
  if (typeof schema.$ref !== 'string') return undefined;
  const [address, fragment = ''] = schema.$ref.split('#');
  const pointer =
    names.get(schema.$ref) ?? (address && names.has(address) ? names.get(address) + fragment : schema.$ref);
  const target = resolvePointer(root, pointer);
  schema.$ref = isObject(target) || typeof target === 'boolean' ? pointer : null;
  return target;
}

/** In draft 4, `exclusiveMinimum` is a flag on `minimum`. */
function updateDraft(schema: JsonSchema): void {
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (schema[flag] !== true || !(bound in schema)) continue;
    schema[flag] = schema[bound];
    delete schema[bound];
  }
}

/** Tells whether the schema now accepts more. */
function loosen(schema: JsonSchema): boolean {
  let isLoosened = '$dynamicRef' in schema || '$recursiveRef' in schema;
  for (const keyword of ['description', 'title']) if (typeof schema[keyword] !== 'string') delete schema[keyword];
  for (const [keyword, value] of Object.entries(schema)) {
    if (NAMED_HOLDERS.includes(keyword) && isObject(value)) {
      const members = value as JsonSchema;
      for (const name of Object.keys(members).filter((key) => !fitsKeyword('not', members[key]))) {
        members[name] = {};
        isLoosened = true;
      }
    }
    if (canJudge(keyword, value)) continue;
    isLoosened = true;
    delete schema[keyword];
    if (keyword === 'properties' || keyword === 'patternProperties') delete schema.additionalProperties;
    if ((keyword === 'format' || keyword === 'pattern') && typeof value === 'string') {
      schema.description = `${schema.description ?? ''} (${keyword}: ${value})`.trim();
    }
  }
  return isLoosened;
}

function canJudge(keyword: string, value: unknown): boolean {
  if (keyword === 'format' || !fitsKeyword(keyword, value)) return false;
  if (keyword === 'patternProperties') return Object.keys(value as object).every(isPortable);
  return keyword !== 'pattern' || isPortable(value as string);
}

function isPortable(pattern: string): boolean {
  // A general category, such as \p{L}, is the same everywhere. JavaScript reads it only in Unicode mode.
  return !DIALECT.test(toRegExp(pattern).unicode ? pattern.replace(/\\[pP]\{[A-Z][a-z]?\}/g, '') : pattern);
}

function keepLoose(schema: JsonSchema): void {
  for (const keyword of INVERTING) delete schema[keyword];
  // Two branches may have differed only in what was dropped.
  if (schema.oneOf) schema.anyOf ??= schema.oneOf;
  delete schema.oneOf;
}
