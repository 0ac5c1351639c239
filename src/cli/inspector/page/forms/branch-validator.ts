import { findSchemaDefinition } from '@rjsf/utils';
import type { RJSFSchema, ValidatorType } from '@rjsf/utils';

/**
 * The server judges the arguments. The form asks only which branch of a union or a condition to show, and the usual
 * validator would need `eval`, which the page's policy forbids.
 */
export const branchValidator: ValidatorType = {
  isValid: fits,
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
};

function fits(schema: RJSFSchema | boolean, value: unknown, root: RJSFSchema): boolean {
  if (typeof schema === 'boolean') return schema;
  if (schema.$ref) return fits(findSchemaDefinition(schema.$ref, root), value, root);
  const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const isOfType = (name: string): boolean => name === type || (name === 'integer' && Number.isInteger(value));
  if (schema.type && ![schema.type].flat().some(isOfType)) return false;

  const allowed = 'const' in schema ? [schema.const] : schema.enum;
  if (allowed && !allowed.some((option) => JSON.stringify(option) === JSON.stringify(value))) return false;
  const fitsValue = (branch: RJSFSchema | boolean): boolean => fits(branch, value, root);
  if ((schema.anyOf ?? schema.oneOf)?.some(fitsValue) === false || schema.allOf?.every(fitsValue) === false)
    return false;
  if (type !== 'object') return true;

  const fields = value as Record<string, unknown>;
  return (
    (schema.required ?? []).every((key) => fields[key] !== undefined) &&
    Object.entries(schema.properties ?? {}).every(
      ([key, part]) => fields[key] === undefined || fits(part, fields[key], root),
    )
  );
}
