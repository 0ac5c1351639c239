import type { Schema, Shape } from './shapes';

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

const EXAMPLES = new Map<unknown, string>([
  ['date', 'YYYY-MM-DD'],
  ['date-time', 'YYYY-MM-DDThh:mm:ssZ'],
]);

/** Such as `integer, ≥ 1, default 2`. */
export function describeSchema(schema: Schema): string {
  const rules = Object.entries(RULES).flatMap(([keyword, words]) =>
    keyword in schema ? `${words} ${Object(schema)[keyword]}` : [],
  );
  const spelling = schema.format ?? (schema.pattern && `matches ${schema.pattern}`);
  const fallback = 'default' in schema && `default ${JSON.stringify(schema.default)}`;
  return [[schema.type].flat().join(' or '), spelling, ...rules, fallback].filter(Boolean).join(', ');
}

/** What a control says while it sends nothing. */
export function describeAbsence(schema: Schema, isRequired: boolean): string {
  return isRequired ? (EXAMPLES.get(schema.format) ?? '') : 'left out';
}

/** A name for one branch of a union: the value of its tag, or else its type. */
export function branchTitle(shape: Shape): string {
  if (shape.kind === 'choice') return shape.options.join(' | ');
  const { properties = {}, type = 'JSON', format } = shape.schema;
  const tags = Object.values(properties).flatMap((part) => part.const ?? (part.enum?.length === 1 ? part.enum : []));
  if (tags.length > 0) return String(tags[0]);
  return shape.kind === 'group' ? `{ ${Object.keys(properties).join(', ')} }` : (format ?? String(type));
}
