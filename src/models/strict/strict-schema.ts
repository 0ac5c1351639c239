import type { JsonSchema } from '../../messages/tool-definition';
import { isPlainObject } from '../../json/plain-json';
import type { StrictLimits } from '../presets';
import { inWords } from '../schema-form';
import {
  allowsNull,
  asSchema,
  branchesOf,
  propertiesOf,
  referredTo,
  requiredOf,
  typesOf,
  valuesOf,
} from '../schema-shape';

interface StrictSchema {
  schema: JsonSchema;
  /** Why the schema does not fit. Where there is any, `schema` must not be used. */
  problems: string[];
}

/** Keywords that shape a value in a way that strict mode cannot express. */
const INEXPRESSIBLE = [
  ...['allOf', 'not', 'if', 'dependentRequired', 'dependentSchemas', 'dependencies'],
  ...['prefixItems', 'patternProperties', '$dynamicRef'],
];

/** Keywords that only narrow a value. One that the provider lacks is told to the model, and still enforced here. */
const CONSTRAINTS = [
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'minLength', 'maxLength', 'pattern'],
  ...['format', 'minItems', 'maxItems', 'uniqueItems', 'contains', 'minProperties', 'maxProperties', 'default'],
];

/** Lookaround and Unicode classes. */
const UNREADABLE_PATTERN = /\(\?<?[=!]|\\[pP]\{/;
const MAX_ENUM_VALUES = 1000;
const MAX_CHARACTERS = 120_000;
const LONG_ENUM = { values: 250, characters: 15_000 };

/** Rewrites a schema to the strict subset: every object closed, every property required, "absent" written as `null`. */
export function toStrictSchema(root: JsonSchema, limits: StrictLimits): StrictSchema {
  const problems: string[] = [];
  const size = { properties: 0, depth: 0, values: 0, characters: 0 };
  const refuse = (path: string, why: string): number => problems.push(`${path ? `"${path}"` : 'its schema'} ${why}`);

  function rewrite(node: unknown, path: string, depth: number): JsonSchema {
    const source = asSchema(node);
    const keyword = INEXPRESSIBLE.find((name) => name in source);
    if (keyword) {
      refuse(path, `uses ${keyword}`);
      return {};
    }
    const schema = { ...structureOf(source, path, depth), ...constraintsOf(source, limits) };
    // Nothing may stand beside a reference.
    const { $ref, ...rest } = schema;
    const result = $ref && Object.keys(rest).length > 0 ? { anyOf: [{ $ref }], ...rest } : schema;
    return source.nullable === true ? orNull(result) : result;
  }

  function structureOf(source: JsonSchema, path: string, depth: number): JsonSchema {
    const branches = branchesOf(source);
    if ((branches || source.$ref) && source.properties) refuse(path, 'mixes properties with a union or a reference');
    if (source.$ref !== undefined) {
      if (limits.budget) refuse(path, 'is a reference');
      else if (!referredTo(source.$ref, root)) refuse(path, `refers to ${source.$ref}, which is not in $defs`);
      return { $ref: source.$ref };
    }
    if (branches) {
      const inherited = source.type === undefined ? {} : { type: source.type };
      return { anyOf: branches.map((branch) => rewrite({ ...inherited, ...branch }, path, depth)) };
    }
    const values = valuesOf(source);
    const types = source.type ? typesOf(source) : impliedTypes(source);
    if (types.length === 0) refuse(path, 'has no type');
    // DeepSeek takes a list of types only for scalars.
    if (types.length > 1 && (types.includes('object') || types.includes('array'))) {
      return { anyOf: types.map((type) => structureOf({ ...source, type }, path, depth)) };
    }
    return {
      type: types.length === 1 ? types[0] : types,
      ...(values && enumOf(values, path)),
      ...(types.includes('object') && objectOf(source, path, depth + 1)),
      ...(types.includes('array') && arrayOf(source, path, depth)),
    };
  }

  function enumOf(values: unknown[], path: string): JsonSchema {
    const characters = values.join('').length;
    size.values += values.length;
    size.characters += characters;
    if (values.length > LONG_ENUM.values && characters > LONG_ENUM.characters) {
      refuse(path, `has over ${LONG_ENUM.values} values with over ${LONG_ENUM.characters} characters in all`);
    }
    return { enum: values };
  }

  function arrayOf({ items }: JsonSchema, path: string, depth: number): JsonSchema {
    if (!Array.isArray(items)) return { items: rewrite(items, `${path}[]`, depth) };
    refuse(path, 'is a tuple');
    return {};
  }

  function objectOf(source: JsonSchema, path: string, depth: number): JsonSchema {
    const declared = propertiesOf(source);
    const names = Object.keys(declared);
    const required = new Set(requiredOf(source));
    const { additionalProperties: open = path !== '' && names.length === 0 } = source;
    if (open !== false || [...required].some((name) => !Object.hasOwn(declared, name))) {
      refuse(path, 'takes keys that it does not list');
    }
    size.depth = Math.max(size.depth, depth);
    size.properties += names.length;
    size.characters += names.join('').length;

    const properties = names.map((name) => {
      const place = path ? `${path}.${name}` : name;
      const schema = rewrite(declared[name], place, depth);
      if (required.has(name) || limits.budget) return [name, schema];
      if (allowsNull(asSchema(declared[name]), root)) {
        refuse(place, 'is both optional and nullable, so leaving it out and clearing it would look the same');
      }
      return [name, orNull(schema)];
    });
    return {
      properties: Object.fromEntries(properties),
      required: limits.budget ? [...required] : names,
      additionalProperties: false,
    };
  }

  const schema = rewrite(root, '', 0);
  if (schema.type !== 'object' && problems.length === 0) refuse('', 'is not a single object');
  for (const section of ['$defs', 'definitions']) {
    const definitions = root[section];
    if (!isPlainObject(definitions)) continue;
    const names = Object.keys(definitions);
    size.characters += names.join('').length;
    schema[section] = Object.fromEntries(names.map((name) => [name, rewrite(definitions[name], name, 0)]));
  }
  if (size.properties > limits.properties) refuse('', `has over ${limits.properties} properties`);
  if (size.depth > limits.depth) refuse('', `nests objects over ${limits.depth} levels deep`);
  if (size.values > MAX_ENUM_VALUES) refuse('', `has over ${MAX_ENUM_VALUES} enum values`);
  if (size.characters > MAX_CHARACTERS) refuse('', `has over ${MAX_CHARACTERS} characters in names and enum values`);
  return { schema, problems };
}

function impliedTypes(source: JsonSchema): string[] {
  if (source.properties) return ['object'];
  if (source.items) return ['array'];
  return [...new Set(valuesOf(source)?.map((value) => (value === null ? 'null' : typeof value)))];
}

/** The constraints that the provider takes, and a description that names the others. */
function constraintsOf(source: JsonSchema, { constraints, formats }: StrictLimits): JsonSchema {
  const kept: JsonSchema = source.description ? { description: source.description } : {};
  const told: string[] = [];
  for (const keyword of CONSTRAINTS) {
    const value = source[keyword];
    if (value === undefined) continue;
    const taken = keyword === 'format' ? formats.includes(String(value)) : constraints.includes(keyword);
    kept[keyword] = value;
    if (!taken || UNREADABLE_PATTERN.test(String(value))) told.push(keyword);
  }
  return inWords(kept, told);
}

function orNull(schema: JsonSchema): JsonSchema {
  const NULL = { type: 'null' };
  if (Array.isArray(schema.anyOf)) return { ...schema, anyOf: [...schema.anyOf, NULL] };
  const types = typesOf(schema);
  const isScalar = types.length > 0 && !schema.enum && !schema.properties && !schema.items;
  if (isScalar) return { ...schema, type: [...new Set([...types, 'null'])] };
  const { description, ...rest } = schema;
  return { anyOf: [rest, NULL], ...(description !== undefined && { description }) };
}
