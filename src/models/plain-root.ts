import type { JsonSchema } from '../messages/tool-definition';
import { asSchema, branchesOf, mapSchemas, propertiesOf, referredTo, requiredOf, valuesOf } from './schema-shape';

const INTO_BRANCH = /^#\/(anyOf|oneOf|allOf)\//;

interface Keys {
  properties: Record<string, unknown>;
  required: string[];
}

/** A tool's schema as one object with `properties`. The branches of a union are merged, and described in words. */
export function plainRoot(root: JsonSchema): JsonSchema {
  const { anyOf, oneOf, allOf, $ref, not, enum: values, ...rest } = root;
  if (!(anyOf || oneOf || allOf || $ref || not || values)) {
    return root.type === 'object' && root.properties
      ? root
      : { ...root, type: 'object', properties: propertiesOf(root) };
  }
  const choices: string[] = [];

  function keysOf(schema: JsonSchema, above: unknown[]): Keys {
    if (above.includes(schema.$ref ?? schema)) return { properties: {}, required: [] };
    const inner = (node: unknown): Keys => keysOf(asSchema(node), [...above, schema.$ref ?? schema]);
    const parts = [schema.$ref && referredTo(schema.$ref, root), schema.allOf].flat().filter(Boolean).map(inner);
    const branches = branchesOf(schema)?.map(inner);
    if (branches?.length) {
      choices.push(`Give one of these sets of arguments: ${branches.map(described).join('; ')}.`);
      parts.unshift(anyOfKeys(branches));
    }
    parts.push({ properties: propertiesOf(schema), required: requiredOf(schema) });
    return {
      properties: Object.fromEntries(parts.flatMap(({ properties }) => Object.entries(properties))),
      required: [...new Set(parts.flatMap(({ required }) => required))],
    };
  }

  const keys = keysOf(root, []);
  const description = [rest.description, ...choices].filter(Boolean).join(' ');
  const plain = { ...rest, type: 'object', ...keys, ...(description && { description }) };
  if (!/"\$ref":"#\/(any|one|all)Of\//.test(JSON.stringify(plain))) return plain;
  // What pointed into a branch must still find it.
  const whole = { ...plain, $defs: { ...asSchema(rest.$defs), arguments: { anyOf, oneOf, allOf } } };
  return mapSchemas(whole, (node) =>
    INTO_BRANCH.test(String(node.$ref)) ? { ...node, $ref: `#/$defs/arguments${String(node.$ref).slice(1)}` } : node,
  );
}

function anyOfKeys(branches: Keys[]): Keys {
  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, schema] of branches.flatMap(({ properties }) => Object.entries(properties))) {
    variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(schema), schema));
  }
  return {
    properties: Object.fromEntries([...variants].map(([name, found]) => [name, either([...found.values()])])),
    required: branches[0].required.filter((name) => branches.every(({ required }) => required.includes(name))),
  };
}

function either(schemas: unknown[]): unknown {
  if (schemas.length === 1) return schemas[0];
  const tags = schemas.flatMap((schema) => valuesOf(asSchema(schema)) ?? [undefined]);
  return tags.every((tag) => typeof tag === 'string')
    ? { type: 'string', enum: [...new Set(tags)] }
    : { anyOf: schemas };
}

/** A branch in words, as `action: "add", text, note?`. */
function described({ properties, required }: Keys): string {
  const names = [...new Set([...Object.keys(properties), ...required])].map((name) => {
    const tags = valuesOf(asSchema(properties[name]));
    if (tags?.length === 1) return `${name}: ${JSON.stringify(tags[0])}`;
    return required.includes(name) ? name : `${name}?`;
  });
  return `{ ${names.join(', ')} }`;
}
