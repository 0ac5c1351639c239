import type { JsonSchema } from '../../index';
import { patternTexts } from './pattern-texts';

const VARIANTS = 100;
const LONGEST = 1_000_000;

const day = (index: number): string => new Date(Date.UTC(2030, 0, 1 + index)).toISOString().slice(0, 10);
const moment = (index: number): string => `${day(index)}T09:00:00Z`;
const address = (index: number): string => `https://example.com/${index || ''}`;

/** Real tools get these values, so every host and address is one that is reserved for examples. */
const FORMATS = new Map<unknown, (index: number) => string>([
  ['date', day],
  ['date-time', moment],
  ['iso-date-time', moment],
  ['time', () => '09:00:00Z'],
  ['iso-time', () => '09:00:00Z'],
  ['duration', (index) => `P${index + 1}D`],
  ['email', (index) => `user${index || ''}@example.com`],
  ['hostname', (index) => `host${index || ''}.example.com`],
  ['ipv4', (index) => `192.0.2.${index + 1}`],
  ['ipv6', (index) => `2001:db8::${index + 1}`],
  ['uri', address],
  ['url', address],
  ['uuid', (index) => `00000000-0000-4000-8000-${String(index + 1).padStart(12, '0')}`],
  ['json-pointer', (index) => `/${index}`],
  ['json-pointer-uri-fragment', (index) => `#/${index}`],
  ['relative-json-pointer', String],
  ['byte', (index) => Buffer.from(`text${index}`).toString('base64')],
]);

/** The values that some schemas give for one keyword. */
export function valuesOf<Value = number>(schemas: readonly JsonSchema[], ...keywords: string[]): Value[] {
  return schemas.flatMap((schema) => keywords.filter((key) => key in schema).map((key) => schema[key] as Value));
}

/** Texts that are likely to fit all the schemas at once. */
export function* texts(schemas: readonly JsonSchema[]): Generator<string> {
  const least = Math.max(0, ...valuesOf(schemas, 'minLength'));
  const most = Math.min(LONGEST, ...valuesOf(schemas, 'maxLength'));
  if (least > most) return;
  for (const write of valuesOf(schemas, 'format').map((format) => FORMATS.get(format))) {
    for (let index = 0; write && index < VARIANTS; index++) yield write(index);
  }
  for (const pattern of valuesOf<string>(schemas, 'pattern')) yield* patternTexts(pattern, least);
  for (let index = 0; index < VARIANTS; index++) {
    const text = `text${index || ''}`.padEnd(least, 'x');
    yield text.slice(Math.max(0, text.length - most));
  }
}

/** Numbers that are likely to fit all the schemas at once: whole ones first, from as near to 1 as the bounds allow. */
export function* numbers(schemas: readonly JsonSchema[]): Generator<number> {
  const least = Math.max(...valuesOf(schemas, 'minimum', 'exclusiveMinimum'));
  const most = Math.min(...valuesOf(schemas, 'maximum', 'exclusiveMaximum'));
  const multiples = valuesOf(schemas, 'multipleOf');
  const start = Math.min(most, Math.max(least, 1));
  for (const step of multiples.length > 0 ? multiples : [1]) {
    for (let index = 0; index < 2 * VARIANTS; index++) {
      const multiple = (Math.ceil(start / step) + (index < VARIANTS ? index : VARIANTS - 1 - index)) * step;
      yield (Number.isInteger(multiple) ? multiple : Number(multiple.toPrecision(15))) || 0;
    }
  }
  for (let parts = 2; parts < VARIANTS; parts++) yield least + (most - least) / parts;
  yield start;
}
