import { types } from 'node:util';
import type { ValidationArguments } from 'class-validator';
import { isPromise } from '../../async/promises';
import type { Class } from '../../decorators/value-options';
import { isPlainObject } from '../../json/plain-json';
import type { JsonObject } from '../../json/json-value';
import type { Findings, Path } from '../problems';
import { messageOf } from './properties';
import type { Property, Validator } from './properties';

/**
 * One run of class-validator's validators, with the rules of its `validate`. That function is not used, since it
 * slows with every class in the process, is never synchronous, and does not say which item of a list failed.
 */
export class Validation {
  private readonly pending: Promise<(() => void) | undefined>[] = [];

  constructor(
    private readonly findings: Findings,
    private readonly describe: (validator: Validator, args: ValidationArguments) => string,
  ) {}

  /** Runs one property's validators. False when the property is exempt, so that its contents are too. */
  checkProperty(object: JsonObject, property: Property, path: Path): boolean {
    const value = object[property.name];
    const { field, isOptional, conditions } = property;
    if (value === undefined && (isOptional || field?.optional)) return false;
    if (value === null && (isOptional || field?.nullable)) return false;
    if (this.findings.has(path) || !conditions.every((condition) => condition(object, value))) return false;
    if (property.nested && value === undefined && property.validators.length === 0) {
      this.findings.add(path, () => 'is required', true);
    }
    // Where its class is unknown, the schema lets any value through.
    if (property.nested && value !== undefined && value !== null && typeof value !== 'object') {
      this.findings.add(path, () => 'must be an object', true);
    }
    for (const validator of property.validators) {
      if (validator.validateIf && !validator.validateIf(object, value)) continue;
      const { constraints } = validator;
      const args = { targetName: object.constructor.name, property: property.name, object, value, constraints };
      const items = validator.each ? entriesOf(value) : undefined;
      if (!items) this.apply(validator, value, args, path);
      for (const [key, item] of items ?? []) {
        if (!this.findings.has({ parent: path, key })) this.apply(validator, item, args, { parent: path, key });
      }
    }
    return true;
  }

  /** Runs `walk`, then waits for the validators that are asynchronous, if there are any. */
  run(walk: () => void): Promise<void> | undefined {
    try {
      walk();
    } catch (error) {
      // Those that have started must not be left to reject unheard.
      void Promise.allSettled(this.pending);
      throw error;
    }
    if (this.pending.length === 0) return undefined;
    return Promise.all(this.pending).then((failures) => failures.forEach((record) => record?.()));
  }

  private apply(validator: Validator, value: unknown, args: ValidationArguments, path: Path): void {
    const subject = validator.name === 'arrayUnique' && Array.isArray(value) ? IndexedList.from(value) : value;
    const verdict: unknown = validator.implementation().validate(subject, args);
    if (verdict === true) return;
    const record = (): void => this.findings.add(path, () => this.describe(validator, args), true);
    if (isPromise(verdict)) {
      this.pending.push(Promise.resolve(verdict).then((isValid) => (isValid ? undefined : record)));
    } else if (!verdict) {
      record();
    }
  }
}

/** Validates every DTO instance within a value that we built. */
export function runValidators(
  root: object,
  findings: Findings,
  read: (dto: Class) => Property[],
): Promise<void> | undefined {
  const validation = new Validation(findings, messageOf);
  const seen = new Set<object>();
  const visit = (value: unknown, parent: Path): void => {
    if (typeof value !== 'object' || value === null || seen.has(value)) return;
    const entries = value === root && isPlainObject(root) ? Object.entries(root) : entriesOf(value);
    if (!entries && (isPlainObject(value) || types.isDate(value))) return;
    seen.add(value);
    for (const [key, item] of entries ?? []) visit(item, { parent, key });
    if (entries) return;
    for (const property of read(Object.getPrototypeOf(value).constructor as Class)) {
      const isOfClass = property.name === undefined;
      const path = isOfClass ? parent : { parent, key: property.key };
      const object = value as JsonObject;
      // What the model cannot fill, it cannot mend either.
      if (!property.isFillable && !isOfClass && object[property.name] === undefined) continue;
      if (validation.checkProperty(object, property, path)) visit(object[property.name], path);
    }
  };
  return validation.run(() => visit(root, undefined));
}

export function entriesOf(value: unknown): Iterable<[string | number, unknown]> | undefined {
  if (Array.isArray(value)) return value.entries();
  if (types.isSet(value)) return [...value].entries();
  return types.isMap(value) ? [...value].map(([key, item]) => [String(key), item]) : undefined;
}

/** `@ArrayUnique` calls `indexOf` for every item, which takes quadratic time on an ordinary array. */
class IndexedList extends Array<unknown> {
  private positions?: Map<unknown, number>;

  override indexOf(item: unknown): number {
    this.positions ??= new Map([...this.entries()].reverse().map(([index, member]) => [member, index]));
    return this.positions.get(item) ?? -1;
  }
}
