import { exposureOf } from '../../decorators/exposure';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import { propertiesOf, undecoratedProperty } from './properties';
import type { Property } from './properties';

/** The properties of a class as a result shows them: after `@Exclude`, and under the names that `@Expose` gives. */
export function resultPropertiesOf(type: Class, options: Serialization): Property[] {
  const exposure = exposureOf(type)!;
  const decorated = propertiesOf(type).filter(({ name }) => name !== undefined);
  const names = new Set([...decorated.map(({ name }) => name), ...exposure.exposed.keys(), ...fieldsOf(type)]);
  const shown = [...names].filter((name) => !exposure.hides(name, options));
  return shown.map((name) => {
    const property = decorated.find((known) => known.name === name) ?? undecoratedProperty(type, name);
    // Its validators and its reflected type are about another value than is written.
    const isTransformed = exposure.transformsOf(name, options).length > 0;
    return {
      ...property,
      ...(isTransformed && { validators: [], nested: undefined, declared: undefined, reflected: undefined }),
      key: exposure.nameOf(name),
      isFillable: true,
      isExposed: false,
      isAllowed: true,
      hasRules: true,
      isRequired: property.api !== undefined && property.api.required !== false,
      transforms: [],
    };
  });
}

/** The fields that a new instance has, which are all of them where the compiler defines fields. */
function fieldsOf(type: Class): string[] {
  try {
    return Object.entries(new type()).flatMap(([name, value]) => (typeof value === 'function' ? [] : name));
  } catch {
    return [];
  }
}
