import type { MetadataStorage, ValidationArguments, ValidatorConstraintInterface } from 'class-validator';
import type { TransformFnParams, TypeOptions } from 'class-transformer';
import { ownFields, transformerStorage } from '../../decorators/field';
import type { Class, ValueOptions } from '../../decorators/value-options';

type Metadata = ReturnType<MetadataStorage['getTargetValidationMetadatas']>[number];

/** One validation decorator, such as `@Min(1)`. */
export interface Validator extends Pick<Metadata, 'each' | 'message' | 'validateIf'> {
  name: string;
  constraints: unknown[];
  isBuiltIn: boolean;
  /** Asked for at each use, since it may come from the user's container. */
  implementation(): ValidatorConstraintInterface;
}

/** What the decorators of class-validator, class-transformer and toolwright say of one property. */
export interface Property {
  /** `undefined` for the validators that decorate the class itself. */
  name: string;
  /** Its name in JSON, which `@Expose({ name })` changes. */
  key: string;
  /** It has a validator or a `@Field`, and is not excluded. */
  isFillable: boolean;
  isExposed: boolean;
  isOptional: boolean;
  /** It has `@Allow`, so any value will do where no type is known. */
  isAllowed: boolean;
  /** It has `@ValidateNested`; `'each'` when that is for a list. */
  nested?: 'one' | 'each';
  field?: ValueOptions;
  /** From NestJS's `@ApiProperty`. */
  apiDescription?: string;
  reflected: unknown;
  declared?: { type(): unknown; options: TypeOptions };
  validators: Validator[];
  /** From `@ValidateIf`. */
  conditions: ((object: object, value: unknown) => boolean)[];
  transforms: ((params: TransformFnParams) => unknown)[];
}

const PLAIN_TO_CLASS = 0;

/** What a `@Type` function gets in place of the value, which is not there yet when a schema is made. */
const UNKNOWABLE = new Proxy(
  {},
  {
    get(): never {
      throw new Error('a schema cannot depend on the value: give @Type a discriminator instead');
    },
  },
);
const known = new WeakMap<object, Property[]>();
let builtInNames: Set<unknown> | undefined;

/** The decorated properties of a class, a parent's first. They are read once: class-validator scans every class to answer. */
export function propertiesOf(dto: Class): Property[] {
  if (!known.has(dto)) known.set(dto, readProperties(dto));
  return known.get(dto)!;
}

function readProperties(dto: Class): Property[] {
  const classValidator: typeof import('class-validator') = require('class-validator');
  const transformer = transformerStorage();
  const storage = classValidator.getMetadataStorage();
  builtInNames ??= new Set(Object.values(classValidator).filter((exported) => typeof exported === 'string'));

  const rules = storage.getTargetValidationMetadatas(dto, '', false, false);
  const fields = new Map<string, ValueOptions>();
  const names = new Set<string>();
  for (const prototype of lineage(dto.prototype)) {
    const own = rules.filter(({ target }) => target === prototype.constructor).map((rule) => rule.propertyName);
    for (const [name, options] of ownFields(prototype)) fields.set(name, { ...fields.get(name), ...options });
    for (const name of inDeclaredOrder(own, [...ownFields(prototype).keys()])) names.add(name);
  }
  const exposed: string[] = transformer.getExposedProperties(dto, PLAIN_TO_CLASS);
  const excluded: string[] = transformer.getExcludedProperties(dto, PLAIN_TO_CLASS);

  return [...new Set([...names, ...exposed])].map((name) => {
    const own = rules.filter((rule) => rule.propertyName === name);
    const conditional = own.filter((rule) => rule.type === 'conditionalValidation');
    const nested = own.find((rule) => rule.type === 'nestedValidation');
    const exposure = exposed.includes(name) ? transformer.findExposeMetadata(dto, name).options : undefined;
    const isExcluded =
      excluded.includes(name) ||
      !!exposure?.groups?.length ||
      (!exposure && transformer.getStrategy(dto) === 'excludeAll');
    const type = transformer.findTypeMetadata(dto, name);
    const validators = own.flatMap((rule) => validatorsOf(rule, storage));
    const transforms: { transformFn: Property['transforms'][number]; options?: { groups?: string[] } }[] = isExcluded
      ? []
      : transformer.findTransformMetadatas(dto, name, PLAIN_TO_CLASS);
    return {
      name,
      key: exposure?.name ?? name,
      isFillable:
        names.has(name) &&
        name !== undefined &&
        !isExcluded &&
        isWritable(dto, name) &&
        !own.some((rule) => rule.name === 'isEmpty' && conditional.length === 0),
      isExposed: exposure !== undefined,
      isOptional: conditional.some((rule) => rule.name === 'isOptional'),
      isAllowed: own.some((rule) => rule.type === 'whitelistValidation'),
      nested: nested && (nested.each ? 'each' : 'one'),
      field: fields.get(name),
      apiDescription: name && Reflect.getMetadata('swagger/apiModelProperties', dto.prototype, name)?.description,
      reflected: name && Reflect.getMetadata('design:type', dto.prototype, name),
      declared: type && {
        type: () => type.typeFunction?.({ newObject: UNKNOWABLE, object: UNKNOWABLE, property: name }),
        options: type.options ?? {},
      },
      validators,
      conditions: conditional.filter((rule) => rule.name !== 'isOptional').map((rule) => rule.constraints[0]),
      transforms: transforms.filter(({ options }) => !options?.groups?.length).map(({ transformFn }) => transformFn),
    };
  });
}

function validatorsOf(rule: Metadata, storage: MetadataStorage): Validator[] {
  if (!rule.constraintCls) return [];
  return storage.getTargetValidatorConstraints(rule.constraintCls).map((constraint) => ({
    name: rule.name ?? constraint.name ?? 'custom',
    constraints: rule.constraints,
    each: rule.each,
    message: rule.message,
    validateIf: rule.validateIf,
    isBuiltIn: builtInNames!.has(rule.name),
    implementation: () => constraint.instance,
  }));
}

/** A prototype and its parents, the oldest first. */
export function lineage(prototype: object | null): object[] {
  const parent = prototype && Object.getPrototypeOf(prototype);
  return parent ? [...lineage(parent), prototype!] : [];
}

/** Merges two lists that are each in the order of declaration. */
function inDeclaredOrder(validated: string[], described: string[]): string[] {
  const upTo = (name: string): string[] => described.slice(0, described.indexOf(name) + 1);
  return [...validated.flatMap((name) => [...upTo(name), name]), ...described];
}

/** False for a getter without a setter, and for a method. */
function isWritable(dto: Class, name: string): boolean {
  const descriptors = lineage(dto.prototype).map((prototype) => Object.getOwnPropertyDescriptor(prototype, name));
  const descriptor = descriptors.findLast(Boolean);
  return !descriptor || descriptor.set !== undefined;
}

/** A validator's message, with class-validator's tokens filled in. */
export function messageOf(validator: Validator, args: ValidationArguments, useOwn = true): string {
  const own = useOwn ? validator.message : undefined;
  const template = (typeof own === 'function' ? own(args) : own) || validator.implementation().defaultMessage?.(args);
  const show = (value: unknown): string =>
    Array.isArray(value) ? value.join(', ') : value instanceof Date ? value.toJSON() : String(value);
  return String(template || `fails the check ${validator.name}`).replace(
    /\$(?:property|target|value|constraint(\d+))/g,
    (token, position?: string) => {
      if (position) return show(args.constraints?.[Number(position) - 1]);
      if (token === '$value') return typeof args.value === 'object' ? token : show(args.value);
      return token === '$property' ? args.property : args.targetName;
    },
  );
}
