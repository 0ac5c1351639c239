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
  pattern: 'matches',
} as const;

/** Such as `integer, ≥ 1, default 2`. */
export function describeSchema(schema: RJSFSchema): string {
  const rules = Object.entries(RULES).flatMap(([keyword, words]) =>
    keyword in schema ? `${words} ${schema[keyword]}` : [],
  );
  const fallback = 'default' in schema && `default ${JSON.stringify(schema.default)}`;
  return [[schema.type].flat().join(' or '), schema.format, ...rules, fallback].filter(Boolean).join(', ');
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
