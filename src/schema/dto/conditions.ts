import type { Property } from './properties';

/** What can be learnt of a property's `@ValidateIf` by trying it on values. */
interface Applicability {
  /** The validators apply to every value that is there, so their rules may be shown as they are. */
  isAlways: boolean;
  /** It is `(object, value) => value !== null`, class-validator's way to say "required, and may be null". */
  exemptsOnlyNull: boolean;
  mayExemptNull: boolean;
  /** The JSON types that are exempt while others are not, as in `typeof value !== 'string'`. */
  exemptTypes: string[];
}

const SAMPLES = { string: 'a', number: 1, boolean: true, object: {}, array: ['a'] };

export function applicabilityOf({ name, conditions }: Property): Applicability {
  if (conditions.length === 0) return { isAlways: true, exemptsOnlyNull: false, mayExemptNull: false, exemptTypes: [] };
  let readsOthers = false;
  const applies = (value: unknown): boolean => {
    const get = (_: object, key: string | symbol): unknown => (key === name ? value : void (readsOthers = true));
    try {
      return conditions.every((condition) => condition(new Proxy({}, { get }), value));
    } catch {
      readsOthers = true;
      return true;
    }
  };
  const exempt = Object.entries(SAMPLES).flatMap(([type, sample]) => (applies(sample) ? [] : type));
  const isAlways = exempt.length === 0 && ['', 0, false, []].every(applies) && !readsOthers;
  return {
    isAlways,
    exemptsOnlyNull: !applies(null) && applies(undefined) && !readsOthers,
    mayExemptNull: !applies(null) || readsOthers,
    exemptTypes: exempt.length < Object.keys(SAMPLES).length ? exempt : [],
  };
}
