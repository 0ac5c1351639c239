import type { Type } from '@nestjs/common';
import type { JsonObject } from '../../json/json-value';
import { propertiesOf } from '../../schema/dto/properties';

/** Does to a value what the application's `@Transform`s will do, and gives nothing where they throw. */
type Reader = (value: unknown) => unknown;

const isStructure = (value: unknown): value is object => typeof value === 'object' && value !== null;

/**
 * Many transforms expect text: `value.split(',')`, `JSON.parse(value)`, `value === '1'`. This gives a function that
 * writes typed values in the way that a DTO's transforms read, which it finds by trying them.
 */
export function spellerFor(dto: Type, place: 'query' | 'body'): (values: JsonObject) => JsonObject {
  const transformed = propertiesOf(dto).filter(({ transforms }) => transforms.length > 0);
  return (values) => {
    const spelled = { ...values };
    for (const { key, name, transforms } of transformed.filter((each) => Object.hasOwn(values, each.key))) {
      const read: Reader = (sent) => {
        const obj = structuredClone({ ...values, [key]: sent });
        try {
          return transforms.reduce((value, step) => step({ value, key: name, obj, type: 0, options: {} }), obj[key]);
        } catch {
          return undefined;
        }
      };
      spelled[key] = spellingOf(values[key], read, place) ?? values[key];
    }
    return spelled;
  };
}

function spellingOf(value: unknown, read: Reader, place: 'query' | 'body'): unknown {
  if (typeof value === 'boolean') {
    const pairs = [...(place === 'body' ? [[false, true]] : []), ['false', 'true'], ['0', '1']];
    return pairs.find(([no, yes]) => read(no) === false && read(yes) === true)?.[Number(value)];
  }
  if (!isStructure(value)) return value;
  const spellings: unknown[] = place === 'body' ? [value] : [];
  if (Array.isArray(value) && !value.some(isStructure)) {
    // A query parser gives a list only for a key that is repeated.
    spellings.push(value.length > 1 ? value.map(String) : String(value[0]), value.join(','));
  }
  return [...spellings, JSON.stringify(value)].find((spelling) => hasForm(read(spelling), value));
}

/** A transform may trim or convert what it reads, so only the form can be compared. */
function hasForm(read: unknown, value: object): boolean {
  if (!Array.isArray(value)) return isStructure(read) && Object.keys(read).length > 0;
  return (
    Array.isArray(read) &&
    read.length === value.length &&
    value.every((item, index) => !isStructure(item) || isStructure(read[index]))
  );
}
