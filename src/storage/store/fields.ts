import { bounded, digest, sortable } from '../paths';

/**
 * Filters never look at a value's JSON, which each database reads in its own way and PostgreSQL cannot always read.
 * They compare these codes, as plain ASCII, by the name of their field.
 */
export type Fields = Record<string, string>;

/** The name of a field inside another. The value as a whole is named `''`. */
export function fieldName(parent: string, key: string): string {
  return digest(parent + JSON.stringify(key));
}

export function fieldsOf(value: unknown): Fields {
  const fields: Fields = {};
  codeOf(value, fields);
  return fields;
}

/**
 * Text that is equal for equal values, and sorts as numbers and strings do. Its first letter is the type.
 * The codes of an object's fields, at any depth, are added to `fields`.
 */
export function codeOf(value: unknown, fields?: Fields, name = ''): string {
  if (typeof value === 'string') return `s${bounded(sortable(value))}`;
  if (typeof value === 'number') return `n${sortableNumber(value)}`;
  if (typeof value !== 'object' || value === null) return `c${value}`;
  if (Array.isArray(value)) return `l${digest(value.map((item) => codeOf(item)).join(' '))}`;
  const members = Object.entries(value)
    .filter(([, child]) => child !== undefined)
    .map(([key, child]) => {
      const childName = fieldName(name, key);
      const code = codeOf(child, fields, childName);
      if (fields) fields[childName] = code;
      return `${sortable(key)}#${code}`;
    });
  return `o${digest(members.sort().join(' '))}`;
}

/** A double's bits sort as it does once the sign is flipped, and for a negative number all the others too. */
function sortableNumber(value: number): string {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(Math.abs(value));
  bytes[0] |= 0x80;
  if (value < 0) bytes.forEach((byte, index) => (bytes[index] = ~byte));
  return bytes.toString('hex');
}
