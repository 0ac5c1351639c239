import { types } from 'node:util';
import type { ValidationArguments } from 'class-validator';
import type { Class } from '../../decorators/value-options';
import { UsageError } from '../../errors';
import { setOwn } from '../../json/plain-json';
import { copy, isObject } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import { describeProblems, Findings } from '../problems';
import type { Path } from '../problems';
import { isUserClass } from '../shape';
import { messageOf, propertiesOf } from './properties';
import type { Property, Validator } from './properties';
import { entriesOf, Validation } from './run-validators';

/**
 * Validates the application's context, and gives it as an instance of the DTO. Nothing is repaired or transformed,
 * and whatever is not a nested DTO is kept by reference.
 */
export async function checkContext(dto: Class, context: unknown): Promise<object> {
  const findings = new Findings();
  const validation = new Validation(findings, describeWithoutValue);
  const adopted = new Map<object, JsonObject>();

  const adopt = (type: Class, source: unknown, parent: Path): unknown => {
    if (!isObject(source)) return void findings.add(parent, () => 'must be an object');
    if (adopted.has(source)) return adopted.get(source);
    // An instance may have private state, which a copy would lack.
    const isInstance = (source as object) instanceof type;
    const instance = isInstance ? source : fill(new type() as JsonObject, source, ruledPropertiesOf(type));
    adopted.set(source, instance);
    const properties = ruledPropertiesOf(isInstance ? Object.getPrototypeOf(source).constructor : type);
    for (const property of properties) {
      const { name, field } = property;
      const path = { parent, key: name };
      const value = instance[name];
      if (value === undefined || value === null) {
        const isExempt =
          property.isOptional || property.conditions.length > 0 || (value === null ? field?.nullable : field?.optional);
        if ((field || property.nested) && !isExempt) findings.add(path, () => 'is required');
      } else if (isNested(property) && property.conditions.every((condition) => condition(instance, value))) {
        const nested = adoptNested(property, value, path);
        if (!isInstance) setOwn(instance, name, nested);
      }
    }
    for (const property of properties) validation.checkProperty(instance, property, { parent, key: property.name });
    return instance;
  };

  const adoptNested = (property: Property, value: unknown, parent: Path): unknown => {
    const adoptOne = (item: unknown, path: Path): unknown => {
      const type = classOf(property, item);
      return type ? adopt(type, item, path) : item;
    };
    const entries = entriesOf(value);
    if (!entries && property.reflected === Array) return void findings.add(parent, () => 'must be an array');
    if (!entries || isUserClass(property.reflected)) return adoptOne(value, parent);
    const items = [...entries].map(([key, item]) => adoptOne(item, { parent, key }));
    if (types.isMap(value)) return new Map([...value.keys()].map((key, index) => [key, items[index]]));
    return types.isSet(value) ? new Set(items) : items;
  };

  let instance: unknown;
  const pending = validation.run(() => (instance = adopt(dto, context ?? {}, undefined)));
  if (pending) await pending;
  if (findings.list.length === 0) return instance as object;
  throw new UsageError(`The context does not fit ${dto.name}:\n${describeProblems(findings.toProblems())}`);
}

function ruledPropertiesOf(type: Class): Property[] {
  return propertiesOf(type).filter(({ hasRules, field, isExposed }) => hasRules || field || isExposed);
}

function fill(instance: JsonObject, source: JsonObject, properties: Property[]): JsonObject {
  // A declared property may be a getter on the source's class.
  for (const key of new Set([...Object.keys(source), ...properties.map(({ name }) => name)])) {
    if (source[key] === undefined) continue;
    // Reflect.set passes over a getter of the DTO, where assignment would throw.
    if (key === '__proto__') setOwn(instance, key, source[key]);
    else Reflect.set(instance, key, source[key]);
  }
  for (const { name, field } of properties) {
    if (instance[name] === undefined && field?.default !== undefined) instance[name] = copy(field.default);
  }
  return instance;
}

const itemType = (type: unknown): unknown => (Array.isArray(type) ? itemType(type[0]) : type);

function isNested({ nested, field }: Property): boolean {
  return nested !== undefined || isUserClass(itemType(field?.type?.()));
}

/** The DTO class for a nested value. A class without decorators is a service, and is left alone. */
function classOf({ declared, field, reflected }: Property, value: unknown): Class | undefined {
  const union = declared?.options.discriminator;
  const subtype = isObject(value) && union?.subTypes.find(({ name }) => name === value[union.property])?.value;
  const candidates = [subtype, itemType(field?.type?.()), declared?.type(), reflected, value?.constructor];
  return candidates.filter(isUserClass).find((type) => ruledPropertiesOf(type).length > 0);
}

/** A message of the user's own may quote the value, and an error's text ends up in logs. */
function describeWithoutValue(validator: Validator, args: ValidationArguments): string {
  return validator.isBuiltIn ? messageOf(validator, args, false) : `fails the check ${validator.name}`;
}
