import { Int } from '../../decorators/value-options';
import type { JsonSchema } from '../../messages/tool-definition';
import { innermost } from '../apply-options';
import { suits, tighten } from '../keywords';
import { allowNull, builtInShape, collectionShape, enumShape, plainShape } from '../shape';
import type { Member, Shape } from '../shape';
import type { Declaration, Shapes } from '../shapes';
import { hasType } from '../structure/fits';
import { dateSchemas } from '../structure/rule';
import type { Property, Validator } from './properties';
import { keywordsOf, noteOf, typeOf } from './validator-keywords';

export interface PropertySite {
  where: string;
  shapes: Shapes;
  /** The shape of a discriminated union, if the property's `@Type` declares one. */
  union?: Shape;
}

/** The schema of one DTO property, from all its decorators. */
export function propertyMember(property: Property, site: PropertySite): Member {
  const { where, shapes } = site;
  const { validators, conditions, field } = property;
  const isNullable = isNullOnlyExemption(property);
  const isOptional =
    property.isOptional ||
    (conditions.length > 0 && !isNullable) ||
    (!field && !property.nested && validators.every((rule) => rule.validateIf));
  const options = {
    description: property.apiDescription,
    ...field,
    optional: field?.optional ?? isOptional,
    nullable: field?.nullable ?? isNullable,
  };
  const declaration: Declaration = { options, reflected: property.reflected, where, decorator: '@Field' };
  const shape = shapeOf(property, declaration, site);
  if (!shape) return { key: property.key, schema: {}, required: false, revive: () => undefined };

  // These validators see another value than the model sent, or apply only sometimes. They alone can judge.
  const isDeferred = property.transforms.length > 0 || (conditions.length > 0 && !isNullable);
  for (const validator of validators.toReversed()) {
    if (validator.validateIf || (validator.each && !shape.item && property.transforms.length > 0)) continue;
    const { schema } = (validator.each && shape.item) || shape;
    const added = applyValidator(schema, validator).filter((keyword) => !(keyword in options));
    // class-validator takes addresses in any script, and the format `email` does not.
    if (isDeferred || validator.name === 'isEmail')
      shapes.deferred.set(schema, [...(shapes.deferred.get(schema) ?? []), ...added]);
  }
  for (const { schema } of new Set([shape, innermost(shape)])) {
    if ((schema.enum as unknown[] | undefined)?.includes(null)) allowNull(schema);
  }
  return shapes.member(property.key, declaration, shape);
}

function shapeOf(
  property: Property,
  declaration: Declaration,
  { where, shapes, union }: PropertySite,
): Shape | undefined {
  const { field, reflected, validators, declared, nested } = property;
  if (field?.type && !union) return shapes.infer(declaration);

  const isUnknown = typeof reflected !== 'function' || reflected === Object;
  const forItems = validators.filter(({ each }) => each);
  const ofWhole = typeOf(validators.filter(({ each }) => !each));
  const hasItems =
    nested === 'each' || forItems.length > 0 || Array.isArray(field?.type && shapes.call(field.type, where));
  const isCollection =
    [Array, Set, Map].includes(reflected as never) || (ofWhole ? ofWhole === Array : isUnknown && hasItems);
  const own = isCollection ? forItems : validators;
  const validated = typeOf(own);
  const named = declared && !union ? shapes.call(declared.type, where) : undefined;
  const stated = [named, isCollection ? undefined : reflected].find(
    (type) => typeof type === 'function' && type !== Array && type !== Object,
  );
  const options = own.map((validator) => keywordsOf(validator)?.enum as unknown[] | undefined).find(Boolean);

  let item: Shape | undefined;
  if (union) item = union;
  else if (validated && validated !== Object && validated !== Array) item = builtInShape(validated);
  else if (options) item = enumShape(options);
  else if (field?.enum) return shapes.infer({ ...declaration, reflected: isCollection ? Array : reflected });
  else if (stated) item = shapes.ofType(stated, where);
  else if ((validated === Object || named === Object) && !nested) item = builtInShape(Object);
  else if (nested)
    return shapes.complain(where, 'cannot tell the class of the nested value. Add @Type(() => ItsClass).');
  else if (property.isAllowed) item = plainShape({});
  else return shapes.infer({ ...declaration, reflected: isCollection ? Array : undefined });
  return item && isCollection ? collectionShape(item, reflected) : item;
}

/** Shows one validator in a schema, and gives the keywords that it set. */
function applyValidator(schema: JsonSchema, validator: Validator): string[] {
  if (typeOf([validator]) === Int && schema.type === 'number') schema.type = 'integer';
  const keywords = keywordsOf(validator);
  const isTaken = ['pattern', 'format', 'multipleOf'].some((keyword) => keywords?.[keyword] && schema[keyword]);
  if (!keywords || isTaken) {
    const note = noteOf(validator);
    if (note) schema.description = schema.description ? `${schema.description} ${note}` : note;
    return [];
  }
  // After a transform, a validator may be about another type than the model sends.
  const applies = ([keyword, limit]: [string, unknown]): boolean => {
    if (dateSchemas.has(schema)) return false;
    if (keyword === 'anyOf') return schema.type === 'string';
    if (keyword !== 'enum') return suits(keyword, schema);
    return (limit as unknown[]).some((value) => [schema.type].flat().some((type) => hasType(value, type as string)));
  };
  const entries = Object.entries(keywords).filter(applies);
  for (const [keyword, limit] of entries) tighten(schema, keyword, limit);
  return entries.map(([keyword]) => keyword);
}

/** Recognises `@ValidateIf((object, value) => value !== null)`, class-validator's way to say "required, and may be null". */
function isNullOnlyExemption({ name, conditions }: Property): boolean {
  const applies = (value: unknown): boolean => {
    // A condition that looks at another property means something else.
    const get = (_: object, key: string | symbol): unknown => {
      if (key !== name) throw new Error('The condition reads another property.');
      return value;
    };
    return conditions.every((condition) => condition(new Proxy({}, { get }), value));
  };
  try {
    return !applies(null) && applies(undefined);
  } catch {
    return false;
  }
}
