import type { JsonSchema } from '../messages/tool-definition';
import { plainRoot } from './plain-root';
import { mapSchemas, typesOf, valuesOf } from './schema-shape';

/**
 * Gives a schema in a form that a provider accepts, without changing its argument. The form may allow more than the
 * schema does, since arguments are checked against the original.
 */
export type SchemaForm = (schema: JsonSchema) => JsonSchema;

const NOT_FOR_GEMINI = ['multipleOf', 'uniqueItems', 'contains', 'propertyNames', 'patternProperties', 'prefixItems'];

/** What every provider gets. Each of these faults makes OpenAI or Anthropic refuse the whole request. */
export function portableForm(schema: JsonSchema): JsonSchema {
  return mapSchemas(plainRoot(schema), (node) => {
    if (typesOf(node).includes('array') && node.items === undefined) node = { ...node, items: {} };
    return /\\[pP]\{/.test(String(node.pattern)) ? inWords(node, ['pattern']) : node;
  });
}

/** Gemini's own schema type has no exclusive bounds, no list of types, and only texts in an enum. */
export function geminiForm(schema: JsonSchema): JsonSchema {
  return mapSchemas(schema, (given) => {
    const { $schema: _dialect, oneOf, const: _only, ...node } = given;
    const values = valuesOf(given);
    const told = [...NOT_FOR_GEMINI];
    if (oneOf) node.anyOf ??= oneOf;
    if (values) node.enum = values;
    if (values?.some((value) => typeof value !== 'string')) told.push('enum');
    if (node.format !== 'date-time') told.push('format');
    if (node.prefixItems) node.items = {};
    for (const [exclusive, bound, step] of [
      ['exclusiveMinimum', 'minimum', 1],
      ['exclusiveMaximum', 'maximum', -1],
    ] as const) {
      const limit = node[exclusive];
      const isExact = typesOf(node).includes('integer') && Number.isInteger(limit) && node[bound] === undefined;
      if (typeof limit === 'number') node[bound] ??= isExact ? limit + step : limit;
      if (isExact) delete node[exclusive];
      else told.push(exclusive);
    }
    return withOneType(inWords(node, told));
  });
}

/** Takes keywords out of a schema, and tells the model of them in its description. */
export function inWords(schema: JsonSchema, keywords: readonly string[]): JsonSchema {
  const present = keywords.filter((keyword) => schema[keyword] !== undefined);
  if (present.length === 0) return schema;
  const told = present.map((keyword) => `${keyword}: ${JSON.stringify(schema[keyword])}`).join(', ');
  const kept = Object.entries(schema).filter(([keyword]) => !present.includes(keyword));
  return { ...Object.fromEntries(kept), description: [schema.description, `(${told})`].filter(Boolean).join(' ') };
}

function withOneType(schema: JsonSchema): JsonSchema {
  if (!Array.isArray(schema.type)) return schema;
  const { type: types, description, ...rest } = schema;
  const { items: _items, properties: _properties, required: _required, ...scalar } = rest;
  const anyOf = types.map((type) => ({ ...(type !== 'null' && (/array|object/.test(type) ? rest : scalar)), type }));
  return { anyOf, ...(description !== undefined && { description }) };
}
