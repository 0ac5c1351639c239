import { ownEntries, usualStorage } from './transformer-storage';
import type { ValueOptions } from './value-options';

// The options ride on a transform in a group that nobody asks for, so it never runs. Helpers such as NestJS's
// PartialType copy transforms to the classes that they make, and would leave metadata of our own behind.
const GROUP = 'toolwright:field';

type Carrier = { propertyName: string; options?: { field?: ValueOptions } };

/**
 * Describes a property of a DTO to the model, and gives its type where reflection cannot tell.
 *
 * @example
 * \@Field({ description: 'Topics to cover', type: () => [String] }) topics!: string[];
 */
export function Field(field: ValueOptions = {}): (prototype: object, property: string) => void {
  return (prototype, propertyName) => {
    const options = { groups: [GROUP], field };
    const transformFn = ({ value }: { value: unknown }): unknown => value;
    usualStorage().addTransformMetadata({ target: prototype.constructor, propertyName, transformFn, options });
  };
}

/** The `@Field`s declared on this very prototype, without those of its parents. */
export function ownFields(prototype: object): ReadonlyMap<string, ValueOptions> {
  const fields = new Map<string, ValueOptions>();
  for (const { propertyName, options } of ownEntries<Carrier>(usualStorage(), 'Transform', prototype.constructor)) {
    if (options?.field) fields.set(propertyName, { ...fields.get(propertyName), ...options.field });
  }
  return fields;
}
