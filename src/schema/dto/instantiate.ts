import type { Class } from '../../decorators/value-options';
import { setOwn } from '../../json/plain-json';
import { innermost } from '../apply-options';
import { copy } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import type { Findings, Path } from '../problems';
import { reviveMember } from '../shape';
import type { Member } from '../shape';
import { dateSchemas } from '../structure/rule';
import type { Property } from './properties';
import { runOnTypedValue } from './query-transforms';

export interface Slot {
  property: Property;
  /** Absent when the model may not fill the property. */
  member?: Member;
}

interface Source {
  json: JsonObject;
  path: Path;
  findings: Findings;
}

/** A constructor that copies from its argument is given an empty object. */
export function construct(dto: Class): JsonObject {
  try {
    return new dto() as JsonObject;
  } catch (error) {
    if (dto.length === 0) throw error;
    return new dto({} as never) as JsonObject;
  }
}

/**
 * Fills an instance from JSON, as `plainToInstance` would. That function is not used, since it changes its input,
 * drops or trips over keys such as `constructor`, and reads "false" as true.
 */
export function instantiate(instance: JsonObject, slots: Slot[], source: Source): JsonObject {
  let plain: JsonObject | undefined;
  for (const slot of slots) {
    const { property, member } = slot;
    const value =
      property.transforms.length > 0
        ? transform(slot, source, (plain ??= copy(source.json)))
        : member && reviveMember(member, source.json, source.path, source.findings);
    if (value !== undefined) setOwn(instance, property.name, value);
    // An initialiser may hand every instance the same list.
    else if (member && isShareable(instance, property.name))
      setOwn(instance, property.name, copy(instance[property.name]));
  }
  return instance;
}

/** Gives an instance of a class without validators the keys that it does not declare, but none that it bars. */
export function addOtherKeys(instance: JsonObject, slots: Slot[], { json, path: parent, findings }: Source): void {
  for (const key of Object.keys(json)) {
    if (slots.some(({ member }) => member?.key === key)) continue;
    const isTaken = slots.some(({ property }) => property.name === key || property.key === key);
    if (isTaken || key in Object.getPrototypeOf(instance) || typeof instance[key] === 'function')
      findings.add({ parent, key }, () => 'there is no such property');
    else setOwn(instance, key, copy(json[key]));
  }
}

function isShareable(instance: JsonObject, name: string): boolean {
  return Object.hasOwn(instance, name) && typeof instance[name] === 'object';
}

function transform({ property, member }: Slot, { json, path: parent, findings }: Source, obj: JsonObject): unknown {
  const path = { parent, key: property.key };
  const isSent = member !== undefined && Object.hasOwn(json, member.key);
  const revived = member && reviveMember(member, json, parent, findings);
  if (findings.has(path) || (!isSent && !property.isExposed)) return revived;
  // Without `@Type(() => Date)`, a transform expects the text, and usually makes the date itself.
  const wantsText = isSent && !property.declared && dateSchemas.has(innermost(member).schema);
  const run = (input: unknown): unknown =>
    property.transforms.reduce((value, step) => {
      // Some transforms read `obj[key]` in place of `value`.
      const source = isSent && input !== given ? { ...obj, [member.key]: input } : obj;
      return step({ value, key: property.name, obj: source, type: 0, options: {} });
    }, input);
  const given = wantsText ? obj[member.key] : revived;
  let value: unknown;
  try {
    value = runOnTypedValue(run, given, isSent ? json[member.key] : undefined);
  } catch {
    if (isSent) findings.add(path, () => 'could not be read; send another value', true);
    return undefined;
  }
  return wantsText && value !== null ? member.revive(value, path, findings) : value;
}
