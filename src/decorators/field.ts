import type { MetadataStorage } from 'class-transformer/types/MetadataStorage';
import type { ValueOptions } from './value-options';

// The options ride on a transform in a group that nobody asks for, so it never runs. Helpers such as NestJS's
// PartialType copy transforms to the classes that they make, and would leave metadata of our own behind.
const GROUP = 'toolwright:field';

type Carrier = { options?: { field?: ValueOptions } };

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
    transformerStorage().addTransformMetadata({ target: prototype.constructor, propertyName, transformFn, options });
  };
}

/** The `@Field`s declared on this very prototype, without those of its parents. */
export function ownFields(prototype: object): ReadonlyMap<string, ValueOptions> {
  const storage = transformerStorage() as unknown as { _transformMetadatas: Map<unknown, Map<string, Carrier[]>> };
  const fields = new Map<string, ValueOptions>();
  for (const [name, carriers] of storage._transformMetadatas.get(prototype.constructor) ?? []) {
    for (const { options } of carriers) if (options?.field) fields.set(name, { ...fields.get(name), ...options.field });
  }
  return fields;
}

/** class-transformer has no public way to read its decorators. */
export function transformerStorage(): MetadataStorage {
  return require('class-transformer/cjs/storage').defaultMetadataStorage;
}
