import { UsageError } from '../../errors';
import { isPlainObject, jsonProblem } from '../../json/plain-json';
import { INDEXED_LENGTH, sortable } from '../paths';
import { codeOf, fieldName } from './fields';
import type { Fields } from './fields';

/** A field's code is one of a list, or lies from `from` up to but without `to`. A missing field does neither. */
type Test = { oneOf: string[] } | { from: string; to: string };

export type Condition = Test & { field: string; negated?: boolean };

const MAX_CONDITIONS = 100;
const OPERATORS = '$eq, $ne, $gt, $gte, $lt, $lte, $in, $nin and $exists';

/** Turns a filter into conditions that must all hold. */
export function parseFilter(filter: unknown = {}): Condition[] {
  if (!isPlainObject(filter)) throw new UsageError("filter must be an object, such as { kind: 'note' }.");
  const problem = jsonProblem(filter, 'filter');
  if (problem) throw new UsageError(`A filter must be JSON, but ${problem}.`);
  const conditions = conditionsOf(filter, '', 'filter');
  if (conditions.length > MAX_CONDITIONS) throw new UsageError(`A filter may have ${MAX_CONDITIONS} conditions.`);
  return conditions;
}

export function holds(condition: Condition, fields: Fields): boolean {
  const code = fields[condition.field];
  const passes = 'oneOf' in condition ? condition.oneOf.includes(code) : code >= condition.from && code < condition.to;
  return condition.negated ? !passes : passes;
}

function conditionsOf(filter: Record<string, unknown>, field: string, parentPlace: string): Condition[] {
  return Object.entries(filter).flatMap(([key, wanted]) => {
    const place = `${parentPlace}.${key}`;
    // Skipping it would turn { owner: undefined } into everybody's items.
    if (wanted === undefined) throw new UsageError(`${place} is undefined. Leave it out, or use { $exists: false }.`);
    if (key.startsWith('$')) {
      if (!field) throw new UsageError(`${place}: an operator belongs under a field, as in { stars: { $gte: 4 } }.`);
      return { field, ...testOf(key, wanted, place) };
    }
    const child = fieldName(field, key);
    const isNested = isPlainObject(wanted) && Object.keys(wanted).length > 0;
    return isNested ? conditionsOf(wanted, child, place) : { field: child, oneOf: [codeOf(wanted)] };
  });
}

function testOf(operator: string, operand: unknown, place: string): Test & { negated?: boolean } {
  switch (operator) {
    case '$eq':
    case '$ne':
      return { oneOf: [codeOf(operand)], negated: operator === '$ne' };
    case '$in':
    case '$nin':
      if (!Array.isArray(operand)) throw new UsageError(`${place} must be a list.`);
      return { oneOf: operand.map((item) => codeOf(item)), negated: operator === '$nin' };
    case '$exists':
      if (typeof operand !== 'boolean') throw new UsageError(`${place} must be true or false.`);
      return { from: 'a', to: '~', negated: !operand };
    case '$gt':
    case '$gte':
    case '$lt':
    case '$lte':
      return rangeOf(operator, operand, place);
    default:
      throw new UsageError(`${place} is not an operator. There are ${OPERATORS}.`);
  }
}

function rangeOf(operator: string, bound: unknown, place: string): Test {
  if (typeof bound !== 'number' && (typeof bound !== 'string' || sortable(bound).length >= INDEXED_LENGTH)) {
    throw new UsageError(`${place} must be a number, or a string of under ${INDEXED_LENGTH / 5} characters.`);
  }
  const code = codeOf(bound);
  const type = code[0];
  // No code holds a space, so nothing lies between a code and the same with a space after it.
  const edge = operator === '$gt' || operator === '$lte' ? `${code} ` : code;
  return operator.startsWith('$g') ? { from: edge, to: `${type}\x7f` } : { from: type, to: edge };
}
