import 'reflect-metadata';
import { Int } from '../../decorators/value-options';
import type { Class } from '../../decorators/value-options';
import { isObject } from '../../json/json-value';
import { enumValues } from '../apply-options';
import { anyShape, builtInShape, collectionShape, enumShape, isUserClass, unionShape } from '../shape';
import type { Shape } from '../shape';
import type { ShapeMaker } from '../shape-maker';

/** What `@ApiProperty` and the Swagger plugin record of a property: a schema of OpenAPI whose `type` may be a class. */
export interface ApiSchema {
  type?: unknown;
  isArray?: boolean;
  items?: ApiSchema;
  enum?: unknown;
  oneOf?: ApiSchema[];
  anyOf?: ApiSchema[];
  allOf?: ApiSchema[];
  $ref?: string;
  description?: string;
  nullable?: boolean;
  required?: unknown;
}

const PLUGIN = '_OPENAPI_METADATA_FACTORY';

const NAMED_TYPES = new Map<unknown, unknown>([
  ['string', String],
  ['number', Number],
  ['integer', Int],
  ['boolean', Boolean],
]);

/** The properties that Swagger knows of a class and its parents, given as prototypes with the oldest first. */
export function apiSchemasOf(lineage: object[], validated: Iterable<string>): Map<string, ApiSchema> {
  const schemas = new Map<string, ApiSchema>();
  const add = (name: string, schema: ApiSchema): unknown => schemas.set(name, { ...schemas.get(name), ...schema });
  for (const prototype of lineage) {
    const owner = prototype.constructor as unknown as Record<string, () => Record<string, ApiSchema>>;
    const generated = Object.hasOwn(owner, PLUGIN) ? owner[PLUGIN]() : {};
    for (const [name, schema] of Object.entries(generated)) add(name, schema);
    const listed: string[] = Reflect.getMetadata('swagger/apiModelPropertiesArray', prototype) ?? [];
    for (const name of new Set([...listed.map((entry) => entry.slice(1)), ...validated])) {
      const declared = name && Reflect.getOwnMetadata('swagger/apiModelProperties', prototype, name);
      if (!declared) continue;
      const { type, ...rest } = declared;
      // Without a type of its own, the decorator records the reflected one, which says less than the plugin's.
      const isVague = [undefined, Object, Array].includes(type) && generated[name]?.type !== undefined;
      add(name, isVague || type === undefined ? rest : { ...rest, type });
    }
  }
  return schemas;
}

/** The classes that `@ApiExtraModels` names, which a `$ref` may mean. */
export function extraModelsOf(dto: Class): unknown[] {
  return Reflect.getMetadata('swagger/apiExtraModels', dto) ?? [];
}

/** The value of an option that may be lazy. A class is a function too, but has a prototype. */
function resolved(option: unknown): unknown {
  try {
    return typeof option === 'function' && (!option.prototype || option.name === 'type') ? option() : option;
  } catch {
    return undefined;
  }
}

/** The schema of the items, if Swagger says that the value is a list. */
export function apiItemsOf(api: ApiSchema | undefined): ApiSchema | undefined {
  if (!api) return undefined;
  const type = resolved(api.type);
  if (type === 'array' || type === Array || api.items) return api.items ?? { enum: api.enum };
  if (Array.isArray(type)) return { type: type[0], enum: api.enum };
  return api.isArray ? { ...api, isArray: false } : undefined;
}

export function apiValuesOf(api: ApiSchema | undefined): unknown[] | undefined {
  const source = resolved(api?.enum);
  const values = typeof source === 'object' && source ? enumValues(source) : [];
  const scalars = values.filter((value) => /^(string|number|boolean)$/.test(typeof value));
  return scalars.length > 0 ? scalars : undefined;
}

export interface ApiSite {
  shapes: ShapeMaker;
  /** The shape of a class, if it has one. */
  ofClass(type: Class): Shape | undefined;
  /** The classes that a `$ref` may name. */
  models: unknown[];
}

/** The shape that Swagger declares, or nothing if it does not tell. */
export function apiShape(api: ApiSchema | undefined, site: ApiSite): Shape | undefined {
  if (!api) return undefined;
  const items = apiItemsOf(api);
  if (items) return collectionShape(apiShape(items, site) ?? anyShape());
  const values = apiValuesOf(api);
  if (values) return { ...enumShape(values), schema: { ...enumShape(values).schema, enum: values } };

  const choices = api.oneOf ?? api.anyOf ?? (api.allOf?.length === 1 ? api.allOf : undefined);
  if (Array.isArray(choices)) {
    const branches = choices.filter(({ type }) => type !== 'null').map((choice) => apiShape(choice, site));
    const isKnown = branches.length > 0 && branches.every((branch) => !!branch);
    return isKnown ? unionShape(branches, site.shapes) : undefined;
  }
  const modelName = api.$ref?.split('/').at(-1);
  const type = modelName ? site.models.find((model) => (model as Class)?.name === modelName) : resolved(api.type);
  if (isUserClass(type)) return site.ofClass(type);
  // The plugin writes an object literal's type as an object of schemas. `Object` is all that reflection knew.
  if (modelName || type === 'object' || isObject(type)) return builtInShape(Object);
  return type === Object ? undefined : builtInShape(NAMED_TYPES.get(type) ?? type);
}

export function isApiNullable(api: ApiSchema | undefined): boolean {
  const choices = api?.oneOf ?? api?.anyOf;
  return api?.nullable === true || (Array.isArray(choices) && choices.some(({ type }) => type === 'null'));
}
