import type { JsonSchema } from '../../messages/tool-definition';
import { isPlainObject } from '../../json/plain-json';
import { alternativesOf, asSchema, propertiesOf, requiredOf, valuesOf } from '../schema-shape';

/** Removes, in place, each `null` that stands for an absent property, and says whether there was one. */
export function dropNulls(whole: unknown, root: JsonSchema): boolean {
  let dropped = false;
  const spread = (nodes: unknown[]): JsonSchema[] => [
    ...new Set(nodes.flatMap((node) => (node === undefined ? [] : alternativesOf(asSchema(node), root)))),
  ];

  const visit = (value: unknown, schemas: JsonSchema[]): void => {
    if (Array.isArray(value)) {
      const items = spread(schemas.map((schema) => schema.items));
      for (const item of value) visit(item, items);
    }
    if (!isPlainObject(value)) return;
    const candidates = bestFitting(value, schemas);
    for (const [key, child] of Object.entries(value)) {
      const declaring = candidates.filter((schema) => Object.hasOwn(propertiesOf(schema), key));
      if (declaring.length === 0) continue;
      if (child !== null) visit(child, spread(declaring.map((schema) => propertiesOf(schema)[key])));
      // Where a branch that fits requires the key, the null may be meant.
      else if (!declaring.some((schema) => requiredOf(schema).includes(key))) dropped = delete value[key];
    }
  };

  visit(whole, spread([root]));
  return dropped;
}

/** A strict reply writes every key of its branch of a union, so the keys and the tags show which one it chose. */
function bestFitting(value: Record<string, unknown>, schemas: JsonSchema[]): JsonSchema[] {
  if (schemas.length < 2) return schemas;
  const fitting = schemas.filter((schema) => {
    const properties = Object.entries(propertiesOf(schema));
    const allows = ([key, property]: [string, unknown]): boolean =>
      Object.hasOwn(value, key) &&
      (value[key] === null || (valuesOf(asSchema(property))?.includes(value[key]) ?? true));
    return properties.length === Object.keys(value).length && properties.every(allows);
  });
  return fitting.length > 0 ? fitting : schemas;
}
