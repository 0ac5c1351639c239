/** A JSON Schema, as far as a form reads it. The server judges the rest. */
export interface Schema {
  type?: string | string[];
  description?: string;
  format?: string;
  pattern?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: unknown;
  items?: Schema;
  minItems?: number;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  $ref?: string;
}

/** Which control a schema gets. The options of a choice are JSON texts. */
export type Shape = { schema: Schema } & (
  | { kind: 'text' | 'number' | 'json' | 'list' | 'group' }
  | { kind: 'choice'; options: string[] }
  | { kind: 'union'; branches: Shape[] }
);

/** References and unions may lead back to themselves. */
const MAX_NESTING = 8;

export function shapeOf(given: Schema | undefined, root: Schema, depth = 0): Shape {
  const schema = resolved(given, root, depth);
  const { anyOf, oneOf, type, properties = {}, items } = schema;
  const values =
    'const' in schema
      ? [schema.const]
      : (schema.enum ?? (type === 'boolean' ? [true, false] : type === 'null' && [null]));
  if (values) return { kind: 'choice', schema, options: values.map((value) => JSON.stringify(value)) };

  const parts = anyOf ?? oneOf ?? (Array.isArray(type) && type.map((name) => ({ type: name })));
  if (parts && depth < MAX_NESTING) {
    const shared = { ...schema, anyOf: undefined, oneOf: undefined };
    const branches = parts
      .map((part) => shapeOf(merged(shared, resolved(part, root, depth)), root, depth + 1))
      .flatMap((branch) => (branch.kind === 'union' ? branch.branches : [branch]));
    if (!branches.every((branch) => branch.kind === 'choice'))
      return branches.length === 1 ? branches[0] : { kind: 'union', schema, branches };
    return { kind: 'choice', schema, options: [...new Set(branches.flatMap(({ options }) => options))] };
  }
  if (type === 'string') return { kind: 'text', schema };
  if (type === 'number' || type === 'integer') return { kind: 'number', schema };
  if (type === 'array' && items && !Array.isArray(items) && !('prefixItems' in schema)) return { kind: 'list', schema };
  const hasFields = Object.keys(properties).length > 0 || schema.additionalProperties === false;
  return { kind: (type ?? 'object') === 'object' && hasFields ? 'group' : 'json', schema };
}

/** The schema with its reference and its `allOf` taken in. */
function resolved(given: Schema | undefined, root: Schema, depth: number): Schema {
  const { $ref, allOf = [], ...own } = Object(given) as Schema;
  if (depth >= MAX_NESTING) return own;
  const keys = $ref
    ?.split('/')
    .slice(1)
    .map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  const parts = [...(keys ? [keys.reduce((schema, key) => Object(schema)[key], root)] : []), ...allOf];
  return [...parts.map((part) => resolved(part, root, depth + 1)), own].reduce(merged);
}

function merged(first: Schema, second: Schema): Schema {
  const entries = [first, second].flatMap(({ properties = {} }) => Object.entries(properties));
  const properties = new Map<string, Schema>();
  for (const [key, part] of entries)
    properties.set(key, properties.has(key) ? { allOf: [properties.get(key)!, part] } : part);
  const required = [first, second].flatMap((schema) => (Array.isArray(schema.required) ? schema.required : []));
  return { ...first, ...second, properties: Object.fromEntries(properties), required };
}
