import { Int } from '../../decorators/value-options';
import type { JsonSchema } from '../../messages/tool-definition';
import { innermost } from '../apply-options';
import { suits, tighten } from '../keywords';
import { allowNull } from '../shape';
import type { Member } from '../shape';
import type { Declaration } from '../shape-maker';
import { hasType } from '../structure/fits';
import { dateSchemas, localTimeSchemas } from '../structure/rule';
import { applicabilityOf } from './conditions';
import type { Property, Validator } from './properties';
import { propertyShape } from './property-shape';
import type { PropertySite } from './property-shape';
import { apiItemsOf, apiValuesOf, isApiNullable } from './swagger';
import { keywordsOf, noteOf, typeOf } from './validator-keywords';

/** The schema of one DTO property, from all its decorators. */
export function propertyMember(property: Property, site: PropertySite): Member {
  const { where, shapes } = site;
  const { validators, conditions, field, api, transforms } = property;
  const { isAlways, exemptsOnlyNull, mayExemptNull, exemptTypes } = applicabilityOf(property);
  const isOptional =
    property.isOptional ||
    (conditions.length > 0 && !exemptsOnlyNull) ||
    (!field && !property.nested && !property.isRequired && validators.every((rule) => rule.validateIf));
  // Swagger only documents. Where the validators refuse null, as they would over HTTP, it is not offered.
  const passesNull = property.isOptional || mayExemptNull || !validators.some((rule) => rule.isBuiltIn);
  const options = {
    description: api?.description,
    ...field,
    optional: field?.optional ?? isOptional,
    nullable: field?.nullable ?? (exemptsOnlyNull || (passesNull && isApiNullable(api))),
  };
  const declaration: Declaration = { options, reflected: property.reflected, where, decorator: '@Field' };
  const shape = propertyShape(property, { declaration, exemptTypes }, site);
  if (!shape) return { key: property.key, schema: {}, required: false, revive: () => undefined };

  const defer = (schema: JsonSchema, keywords: string[]): unknown =>
    shapes.deferred.set(schema, [...(shapes.deferred.get(schema) ?? []), ...keywords]);
  // These validators see another value than the model sent, or may not apply. They alone can judge.
  const isDeferred = transforms.length > 0 || conditions.length > 0;
  for (const validator of validators.toReversed()) {
    if (validator.each && !shape.item && transforms.length > 0) continue;
    const { schema } = (validator.each && shape.item) || shape;
    if (validator.validateIf || !isAlways) {
      noteCondition(schema, validator);
      continue;
    }
    const added = applyValidator(schema, validator).filter((keyword) => !(keyword in options));
    // class-validator takes addresses in any script, and the format `email` does not.
    if (isDeferred || validator.name === 'isEmail') defer(schema, added);
  }

  // The values that Swagger lists are worth showing, though the validators take any of their type.
  const leaf = innermost(shape).schema;
  const values = field?.enum || leaf.enum ? undefined : apiValuesOf(apiItemsOf(api) ?? api);
  if (values?.every((value) => hasType(value, leaf.type as string)) && !dateSchemas.has(leaf)) {
    leaf.enum = values;
    defer(leaf, ['enum']);
  }
  for (const { schema } of new Set([shape, innermost(shape)])) {
    if ((schema.enum as unknown[] | undefined)?.includes(null)) allowNull(schema);
  }
  return shapes.member(property.key, declaration, shape);
}

/** Shows one validator in a schema, and gives the keywords that it set. */
function applyValidator(schema: JsonSchema, validator: Validator): string[] {
  if (typeOf([validator]) === Int && schema.type === 'number') schema.type = 'integer';
  const keywords = keywordsOf(validator);
  const isTaken = ['pattern', 'format', 'multipleOf'].some((keyword) => keywords?.[keyword] && schema[keyword]);
  if (!keywords || isTaken) {
    addNote(schema, noteOf(validator));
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
  // These validators take a time without a zone, and the text stays text.
  if (keywords.anyOf) localTimeSchemas.add((keywords.anyOf as JsonSchema[])[1]);
  return entries.map(([keyword]) => keyword);
}

/** As a keyword, a rule that holds only sometimes would forbid calls that are right. */
function noteCondition(schema: JsonSchema, validator: Validator): void {
  const isOfTypeAlone = Object.keys(keywordsOf(validator) ?? { other: true }).length === 0;
  const note = isOfTypeAlone ? undefined : noteOf(validator);
  addNote(schema, note && `In some cases: ${note[0].toLowerCase()}${note.slice(1)}`);
}

function addNote(schema: JsonSchema, note: string | undefined): void {
  if (note) schema.description = schema.description ? `${schema.description} ${note}` : note;
}
