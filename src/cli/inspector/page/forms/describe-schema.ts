import { ADDITIONAL_PROPERTY_FLAG } from '@rjsf/utils';
import type { RJSFSchema } from '@rjsf/utils';

const RULES = {
  minimum: '≥',
  exclusiveMinimum: '>',
  maximum: '≤',
  exclusiveMaximum: '<',
  multipleOf: 'step',
  minLength: 'length ≥',
  maxLength: 'length ≤',
  minItems: 'items ≥',
  maxItems: 'items ≤',
} as const;

/** Such as `integer, ≥ 1, default 2`. */
export function describeSchema(schema: RJSFSchema): string {
  const rules = Object.entries(RULES).flatMap(([keyword, words]) =>
    keyword in schema ? `${words} ${schema[keyword]}` : [],
  );
  const spelling = schema.format ?? (schema.pattern && `matches ${schema.pattern}`);
  const fallback = 'default' in schema && `default ${JSON.stringify(schema.default)}`;
  return [[schema.type].flat().join(' or '), spelling, ...rules, fallback].filter(Boolean).join(', ');
}

/** A name for one branch of a union: the value of its discriminator, or else its type. */
export function branchTitle(branch: RJSFSchema): string | undefined {
  const constants = [branch, ...Object.values(branch.properties ?? {})].flatMap((part) => {
    const { const: constant, enum: values } = Object(part) as RJSFSchema;
    return constant ?? (values?.length === 1 ? values : []);
  });
  if (constants.length > 0) return String(constants[0]);
  return branch.properties ? `{ ${Object.keys(branch.properties).join(', ')} }` : branch.type?.toString();
}

/** An object that takes any keys and declares none. The library adds a flagged property for each key in the value. */
export function isRecord(schema: RJSFSchema): boolean {
  return schema.additionalProperties !== false && !declaresFields(schema);
}

export function declaresFields({ properties = {}, anyOf, oneOf, allOf, $ref }: RJSFSchema): boolean {
  return (
    Boolean(anyOf ?? oneOf ?? allOf ?? $ref) ||
    Object.values(properties).some((part) => !Object(part)[ADDITIONAL_PROPERTY_FLAG])
  );
}
