import { isObject } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import type { JsonSchema } from '../messages/tool-definition';
import type { Blueprint, Built } from './blueprint';
import { WHOLE } from './input-schema';
import { resolvePointer } from './structure/rule';
import { subschemas } from './structure/subschemas';

/**
 * One flat schema for a method that has `@Arg`s beside its `@Args`. Its value has the keys of both, for guards to
 * read, and the `@Args` parameter's own value under `WHOLE`.
 */
export function besideArgs(
  args: Blueprint<JsonObject>,
  whole: Blueprint,
  onSharedKey: (key: string) => void,
): Blueprint<JsonObject> {
  const ownSchemas = new Set([...subschemas(args.jsonSchema)].map(([schema]) => schema));
  const names = Object.keys(args.jsonSchema.properties as object);
  const pick = (json: JsonObject, isArg: boolean): JsonObject =>
    Object.fromEntries(Object.entries(json).filter(([key]) => names.includes(key) === isArg));
  const join = ({ value: values }: Built<JsonObject>, { value }: Built<unknown>): Built<JsonObject> => ({
    value: Object.defineProperty({ ...(isObject(value) && value), ...values }, WHOLE, { value }),
  });

  return {
    jsonSchema: flatSchema(args.jsonSchema, whole.jsonSchema, onSharedKey),
    foreign: whole.foreign,
    warnings: [...(args.warnings ?? []), ...(whole.warnings ?? [])],
    propertyOf: whole.propertyOf,
    deferred: (schema) => (ownSchemas.has(schema) ? args : whole).deferred?.(schema),
    flatten: (instance) => args.flatten?.(instance) ?? whole.flatten?.(instance),
    build(json, findings) {
      const first = args.build(pick(json, true), findings);
      const next = (values: Built<JsonObject>): ReturnType<Blueprint<JsonObject>['build']> => {
        const second = whole.build(pick(json, false), findings);
        return 'value' in second ? join(values, second) : second.then((built) => join(values, built));
      };
      return 'value' in first ? next(first) : first.then(next);
    },
    revive:
      whole.revive &&
      ((json, findings) => join(args.revive!(pick(json, true), findings), whole.revive!(pick(json, false), findings))),
  };
}

/** References are changed in place, since other tables know the parts of a schema by their identity. */
function flatSchema(args: JsonSchema, whole: JsonSchema, onSharedKey: (key: string) => void): JsonSchema {
  const { $defs: wholeDefs, definitions, ...root } = whole;
  const $defs = { ...(wholeDefs as JsonObject) };
  const define = (name: string, schema: unknown): string => {
    while (name in $defs) name += '_';
    $defs[name] = schema;
    return `#/$defs/${name}`;
  };
  const referrers = (schema: JsonSchema): JsonSchema[] =>
    [...new Set([...subschemas(schema)].map(([part]) => part))].filter(({ $ref }) => typeof $ref === 'string');

  // Every form that the root may take gets the arguments, or a closed one would refuse them.
  const added = args.properties as JsonObject;
  const widen = (schema: unknown): unknown => {
    if (!isObject(schema)) return schema;
    const { $ref, ...wider } = schema;
    const target = typeof $ref === 'string' ? resolvePointer(whole, $ref) : undefined;
    if (target !== undefined) wider.allOf = [...((wider.allOf as unknown[]) ?? []), target];
    else if ($ref) wider.$ref = $ref;
    for (const keyword of ['allOf', 'anyOf', 'oneOf']) {
      if (Array.isArray(wider[keyword])) wider[keyword] = wider[keyword].map(widen);
    }
    const own = (schema.properties ?? {}) as JsonObject;
    for (const key of Object.keys(added)) if (Object.hasOwn(own, key)) onSharedKey(key);
    return schema === root || 'additionalProperties' in schema ? { ...wider, properties: { ...added, ...own } } : wider;
  };
  const flat = widen(root) as JsonSchema;

  // Where the root contains itself, it is without the arguments.
  const toRoot = referrers(whole).filter(({ $ref }) => /^#(?!\/(\$defs|definitions)\/)(\/|$)/.test($ref as string));
  const rootPlace = toRoot.length > 0 ? define('Arguments', root) : '';
  for (const schema of toRoot) schema.$ref = rootPlace + (schema.$ref as string).slice(1);
  const places = Object.entries(args.$defs ?? {}).map(([name, schema]) => [`#/$defs/${name}`, define(name, schema)]);
  const moved = Object.fromEntries(places);
  for (const schema of referrers(args)) schema.$ref = moved[schema.$ref as string];

  const required = [args.required ?? [], root.required ?? []].flat();
  return {
    ...flat,
    ...(required.length > 0 && { required }),
    ...(Object.keys($defs).length > 0 && { $defs }),
    ...(definitions !== undefined && { definitions }),
  };
}
