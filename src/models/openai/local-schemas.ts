import { definedOnly, isPlainObject } from '../../json/plain-json';
import type { JsonSchema } from '../../messages/tool-definition';
import { CONSTRAINTS } from '../../schema/keywords';
import { resolvePointer } from '../../schema/structure/rule';
import type { Preset } from '../presets';
import { inWords } from '../schema-form';
import { mapSchemas } from '../schema-shape';

/** llama.cpp writes out each repetition, and gives up at 2,000. */
const MOST_REPETITIONS = 1000;
const REPETITIONS = ['minLength', 'maxLength', 'minItems', 'maxItems'];
const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'];
const VALUE_KEYWORDS = [...CONSTRAINTS.keys(), 'default', 'examples'];
const PLAIN_POINTER = /^#(\/[\w$-]+)+$/;
/** Past this many values, a shared definition is named rather than written out again. */
const MOST_VALUES = 500;

interface Forms {
  parameters(schema: JsonSchema): JsonSchema;
  output(schema: JsonSchema): JsonSchema;
}

/** The form in which a local server gets each schema. Ollama has llama.cpp make the grammar of an output format. */
export function localForms({ server }: Preset): Forms {
  return { parameters: server === 'ollama' ? forOllamaTool : forGrammar, output: forGrammar };
}

/**
 * A schema that llama.cpp can turn into a grammar: one that it cannot fails the whole request. It reads only a small
 * part of regular expressions, so each pattern is described, as are limits that are too large for it.
 */
function forGrammar(schema: JsonSchema): JsonSchema {
  const names = new Map<string, string>();
  const root = mapSchemas(schema, (given) => {
    const isTooLong = (keyword: string): boolean => (given[keyword] as number) > MOST_REPETITIONS;
    const part = inWords(withoutHugeBounds(given), ['pattern', ...REPETITIONS.filter(isTooLong)]);
    // It would take `items` in place of `prefixItems`.
    if (part.prefixItems || typeof part.items === 'boolean') delete part.items;
    for (const held of [part.properties, part.prefixItems, part.anyOf, part.oneOf, part.$defs] as JsonSchema[]) {
      for (const [key, member] of Object.entries(held ?? {})) if (!hasKeywords(member)) held[key] = spelledOut(member);
    }
    for (const key of ['items', 'additionalProperties']) {
      if (isPlainObject(part[key]) && !hasKeywords(part[key])) part[key] = spelledOut(true);
    }
    const { $ref } = part;
    if (typeof $ref !== 'string' || PLAIN_POINTER.test($ref)) return part;
    if (!names.has($ref)) names.set($ref, `ref-${names.size + 1}`);
    return { ...part, $ref: `#/$defs/${names.get($ref)}` };
  });
  const targets = [...names].map(([pointer, name]) => [
    name,
    { ...Object(resolvePointer(root, pointer)), $defs: undefined },
  ]);
  return names.size > 0 ? { ...root, $defs: { ...Object(root.$defs), ...Object.fromEntries(targets) } } : root;
}

/**
 * A tool's schema in the keywords that Ollama reads. It drops all others before the model sees them, so references are
 * written out and constraints are described.
 */
function forOllamaTool(root: JsonSchema): JsonSchema {
  const firstPlaces = new Map<unknown, string>([[root, 'the arguments as a whole']]);
  let count = 0;

  function written(schema: unknown, path: string, holders: readonly unknown[]): JsonSchema {
    count++;
    if (!hasKeywords(schema)) return spelledOut(schema);
    const own = schema as JsonSchema;
    const below = (member: unknown, step = ''): JsonSchema => written(member, path + step, holders);
    const result = [own.allOf ?? []].flat().map((part) => below(part));
    if (typeof own.$ref === 'string') result.push(referred(resolvePointer(root, own.$ref), path, holders));

    const { type, description, required, properties, prefixItems, items, additionalProperties } = own;
    const form: JsonSchema = { type, description, required, enum: 'const' in own ? [own.const] : own.enum };
    for (const keyword of VALUE_KEYWORDS) form[keyword] = own[keyword];
    const members = Object.entries(properties ?? {}).map(([key, member]) => [
      key,
      below(member, path ? `.${key}` : key),
    ]);
    form.properties = properties && Object.fromEntries(members);
    form.anyOf = ((own.anyOf ?? own.oneOf) as unknown[] | undefined)?.map((branch) => below(branch));
    form.prefixItems = (prefixItems as unknown[] | undefined)?.map((item) => below(item, '[]'));
    form.items = hasKeywords(items) ? below(items, '[]') : undefined;
    form.additionalProperties = hasKeywords(additionalProperties) ? below(additionalProperties, '.*') : undefined;
    const told = inWords(withoutHugeBounds(form), [...VALUE_KEYWORDS, 'prefixItems', 'additionalProperties']);
    return [...result, told].reduce(merged, {});
  }

  function referred(target: unknown, path: string, holders: readonly unknown[]): JsonSchema {
    const first = firstPlaces.get(target);
    if (first && (holders.includes(target) || count > MOST_VALUES)) {
      return { type: Object(target).type, description: `Has the same form as ${first}.` };
    }
    if (!first) firstPlaces.set(target, JSON.stringify(path));
    return written(target, path, [...holders, target]);
  }

  return written(root, '', [root]);
}

function merged(one: JsonSchema, other: JsonSchema): JsonSchema {
  const both = { ...one, ...definedOnly(other) };
  if (one.description && other.description) both.description = `${other.description} ${one.description}`;
  if (one.properties) both.properties = { ...one.properties, ...Object(other.properties) };
  if (one.required) both.required = [...new Set([one.required, other.required ?? []].flat())];
  return both;
}

/** A bound that only says what a number can hold tells the model nothing, and overflows in llama.cpp. */
function withoutHugeBounds(schema: JsonSchema): JsonSchema {
  const isHuge = (keyword: string): boolean =>
    BOUNDS.includes(keyword) && Math.abs(schema[keyword] as number) >= Number.MAX_SAFE_INTEGER;
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !isHuge(keyword)));
}

function hasKeywords(schema: unknown): boolean {
  return isPlainObject(schema) && Object.keys(schema).length > 0;
}

/** Both servers refuse `true` and `false` as schemas, and llama.cpp reads `{}` as "any object". */
function spelledOut(schema: unknown): JsonSchema {
  return { description: schema === false ? 'Not allowed.' : 'Any JSON value.' };
}
