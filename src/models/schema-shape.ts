import type { JsonSchema } from '../messages/tool-definition';
import { isPlainObject } from '../json/plain-json';

const DEFINITION = /^#\/(\$defs|definitions)\/([^/]+)$/;
const HOLDS_SCHEMAS = /^((any|one|all)Of|items|prefixItems|additional\w+|contains|propertyNames|not|if|then|else)$/;
const NAMES_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;

/** A subschema as an object, with an `allOf` of one merged in: generators write that to describe a reference. */
export function asSchema(node: unknown): JsonSchema {
  if (!isPlainObject(node)) return {};
  if (!Array.isArray(node.allOf) || node.allOf.length !== 1) return node;
  const { allOf, ...rest } = node;
  const only = asSchema(allOf[0]);
  return Object.keys(only).some((key) => key in rest && key !== 'description') ? node : { ...only, ...rest };
}

export function typesOf({ type }: JsonSchema): unknown[] {
  return type === undefined ? [] : [type].flat();
}

export function branchesOf(schema: JsonSchema): JsonSchema[] | undefined {
  return ((schema.anyOf ?? schema.oneOf) as unknown[] | undefined)?.map(asSchema);
}

export function propertiesOf(schema: JsonSchema): Record<string, unknown> {
  return isPlainObject(schema.properties) ? schema.properties : {};
}

export function requiredOf(schema: JsonSchema): string[] {
  return Array.isArray(schema.required) ? schema.required : [];
}

/** The values that `const` or `enum` allow, if either is there. */
export function valuesOf(schema: JsonSchema): unknown[] | undefined {
  return 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined);
}

/** What a `$ref` names, if it is one of the two kinds that strict mode takes: the root, or a definition. */
export function referredTo(reference: unknown, root: JsonSchema): JsonSchema | undefined {
  if (reference === '#') return root;
  const [, section, name] = DEFINITION.exec(String(reference)) ?? [];
  const found = (root[section] as Record<string, unknown> | undefined)?.[name];
  return isPlainObject(found) ? asSchema(found) : undefined;
}

/** The plain schemas that a value may fit, with references followed and unions spread. */
export function alternativesOf(schema: JsonSchema, root: JsonSchema, seen = new Set<unknown>()): JsonSchema[] {
  if (schema.$ref === undefined) {
    return branchesOf(schema)?.flatMap((branch) => alternativesOf(branch, root, seen)) ?? [schema];
  }
  if (seen.has(schema.$ref)) return [];
  return alternativesOf(referredTo(schema.$ref, root) ?? {}, root, seen.add(schema.$ref));
}

export function allowsNull(schema: JsonSchema, root: JsonSchema): boolean {
  if (schema.nullable === true) return true;
  return alternativesOf(schema, root).some((one) => valuesOf(one)?.includes(null) ?? typesOf(one).includes('null'));
}

/** A copy of a schema in which `change` has been applied to every subschema, the innermost first, and to the root. */
export function mapSchemas(schema: JsonSchema, change: (schema: JsonSchema) => JsonSchema): JsonSchema {
  const visit = (node: unknown): unknown =>
    Array.isArray(node) ? node.map(visit) : isPlainObject(node) ? mapSchemas(node, change) : node;
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (HOLDS_SCHEMAS.test(keyword)) return [keyword, visit(value)];
    if (!NAMES_SCHEMAS.test(keyword) || !isPlainObject(value)) return [keyword, value];
    return [keyword, Object.fromEntries(Object.entries(value).map(([name, node]) => [name, visit(node)]))];
  });
  return change(Object.fromEntries(entries));
}
