import type { Class } from '../../decorators/value-options';
import { anyShape, builtInShape, collectionShape, enumShape, isUserClass, plainShape, unionShape } from '../shape';
import type { Shape } from '../shape';
import type { Declaration, ShapeMaker } from '../shape-maker';
import type { Property } from './properties';
import { apiItemsOf, apiShape } from './swagger';
import type { ApiSite } from './swagger';
import { keywordsOf, typeOf } from './validator-keywords';

export interface PropertySite {
  where: string;
  shapes: ShapeMaker;
  /** The shape of a class. One that says nothing of its properties has a shape only if it `isObject` for certain. */
  ofClass(type: Class, isObject: boolean): Shape | undefined;
  /** The classes that Swagger's references may name. */
  models: unknown[];
  /** The shape of a `@Type` that picks among classes. */
  union?: Shape;
}

/**
 * A property's type: from `@Field`, then validators and `@Type`, then Swagger, then reflection.
 * @param exemptTypes The JSON types to which its validators do not apply.
 */
export function propertyShape(
  property: Property,
  { declaration, exemptTypes }: { declaration: Declaration; exemptTypes: string[] },
  site: PropertySite,
): Shape | undefined {
  const { where, shapes, union } = site;
  const { field, reflected, validators, declared, nested, api } = property;
  if (field?.type && !union) return shapes.infer(declaration);

  const isUnknown = typeof reflected !== 'function' || reflected === Object;
  const forItems = validators.filter(({ each }) => each);
  const ofWhole = typeOf(validators.filter(({ each }) => !each));
  const apiItems = apiItemsOf(api);
  const hasItems =
    nested === 'each' ||
    forItems.length > 0 ||
    apiItems !== undefined ||
    Array.isArray(field?.type && shapes.call(field.type, where));
  const isCollection =
    [Array, Set, Map].includes(reflected as never) || (ofWhole ? ofWhole === Array : isUnknown && hasItems);
  const own = isCollection ? forItems : validators;
  const validated = typeOf(own);
  const named = declared && !union ? shapes.call(declared.type, where) : undefined;
  const options = own.map((validator) => keywordsOf(validator)?.enum as unknown[] | undefined).find(Boolean);
  const isObject = validated === Object || nested !== undefined;
  const ofType = (type: unknown): Shape | undefined =>
    isUserClass(type) ? site.ofClass(type, isObject) : type === Object ? undefined : builtInShape(type);
  const apiSite: ApiSite = { shapes, ofClass: (type) => site.ofClass(type, true), models: [named, ...site.models] };
  const ofApi = (): Shape | undefined => {
    // On a Map, Swagger describes the whole.
    const shape = reflected === Map ? undefined : apiShape(isCollection ? (apiItems ?? api) : api, apiSite);
    // Swagger may document a Date as its text, and a DTO as a mere object.
    const isVaguer = reflected === Date ? shape?.schema.type === 'string' : isUserClass(reflected) && isRecord(shape);
    if (isVaguer) return ofType(reflected) ?? shape;
    // A query's DTO often documents an object as the text that holds it.
    const isOfScalar = shape && ![undefined, 'object'].includes(shape.schema.type as string);
    return isOfScalar && (validated === Object || (nested && property.transforms.length === 0)) ? undefined : shape;
  };

  let item = union;
  if (!item && validated !== Object && validated !== Array) item = builtInShape(validated);
  if (!item && options) item = enumShape(options);
  if (!item && field?.enum) return shapes.infer({ ...declaration, reflected: isCollection ? Array : reflected });
  item ??= ofType(named) ?? ofApi() ?? (isCollection ? undefined : ofType(reflected));
  if (!item && (validated === Object || named === Object)) item = builtInShape(Object);
  if (!item && !property.hasRules) return shapes.infer({ ...declaration, reflected: isCollection ? Array : undefined });
  if (!item && !property.isAllowed) {
    const [what, type] = isCollection ? ['its items take', '[String]'] : ['it takes', 'String'];
    shapes.warn(where, `its type is unknown, so ${what} any JSON value. Add @Field({ type: () => ${type} }).`);
  }
  item ??= nested && isCollection ? builtInShape(Object)! : anyShape();
  const shape = isCollection ? collectionShape(item, reflected) : item;
  return isUnknown && exemptTypes.length > 0 ? withExemptTypes(shape, exemptTypes, shapes) : shape;
}

function isRecord(shape: Shape | undefined): boolean {
  return shape?.schema.type === 'object' && !shape.schema.properties;
}

/** The property is a union, whose validators are for one of its types. */
function withExemptTypes(shape: Shape, exemptTypes: string[], shapes: ShapeMaker): Shape {
  const { type, anyOf, $ref } = shape.schema;
  if (!type && !anyOf && !$ref) return shape;
  const others = exemptTypes.filter((other) => other !== type);
  const branches = others.map((other) =>
    other === 'array' ? collectionShape(anyShape()) : plainShape({ type: other }),
  );
  return unionShape([shape, ...branches], shapes);
}
