import 'reflect-metadata';
import type { ValueOptions } from './value-options';

const FIELDS = 'toolwright:fields';

/**
 * Describes a property of a DTO to the model, and gives its type where reflection cannot tell.
 *
 * @example
 * \@Field({ description: 'Topics to cover', type: () => [String] }) topics!: string[];
 */
export function Field(options: ValueOptions = {}): (prototype: object, property: string) => void {
  return (prototype, property) => {
    Reflect.defineMetadata(FIELDS, new Map(ownFields(prototype)).set(property, options), prototype);
  };
}

/** The `@Field`s declared on this very prototype, without those of its parents. */
export function ownFields(prototype: object): ReadonlyMap<string, ValueOptions> {
  return Reflect.getOwnMetadata(FIELDS, prototype) ?? new Map();
}
