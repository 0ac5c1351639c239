import type { JsonSchema } from '../../messages/tool-definition';
import { isObject } from '../../json/json-value';

/** Keywords whose subschemas describe the same value as the schema that holds them. */
export const IN_PLACE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];

/** Keywords that hold a schema, or a list of schemas. */
export const HOLDERS = [
  ...IN_PLACE,
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
];

/** Keywords that hold schemas by name. */
export const NAMED_HOLDERS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** Every schema object within a schema, itself included, each with its JSON pointer. */
export function* subschemas(schema: unknown, pointer = '#'): Generator<[JsonSchema, string]> {
  if (!isObject(schema)) return;
  yield [schema, pointer];
  for (const [keyword, held] of Object.entries(schema)) {
    const isNamed = NAMED_HOLDERS.includes(keyword) && isObject(held);
    if (!isNamed && !HOLDERS.includes(keyword)) continue;
    if (!isNamed && !Array.isArray(held)) yield* subschemas(held, `${pointer}/${keyword}`);
    else for (const [key, child] of Object.entries(held)) yield* subschemas(child, `${pointer}/${keyword}/${key}`);
  }
}
