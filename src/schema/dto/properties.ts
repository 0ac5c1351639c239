import type { MetadataStorage, ValidationArguments, ValidatorConstraintInterface } from 'class-validator';
import type { TransformFnParams, TypeMetadata, TypeOptions } from 'class-transformer';
import { ownFields } from '../../decorators/field';
import { decoratedNames, decoratorsOf } from '../../decorators/transformer-storage';
import type { Class, ValueOptions } from '../../decorators/value-options';
import type { JsonObject } from '../../json/json-value';
import { apiSchemasOf } from './swagger';
import type { ApiSchema } from './swagger';

type Metadata = ReturnType<MetadataStorage['getTargetValidationMetadatas']>[number];

/** One validation decorator, such as `@Min(1)`. */
export interface Validator extends Pick<Metadata, 'each' | 'message' | 'validateIf'> {
  name: string;
  constraints: unknown[];
  isBuiltIn: boolean;
  /** Asked for at each use, since it may come from the user's container. */
  implementation(): ValidatorConstraintInterface;
}

/** What the decorators of class-validator, class-transformer, Swagger and toolwright say of one property. */
export interface Property {
  /** `undefined` for the validators that decorate the class itself. */
  name: string;
  /** Its name in JSON, which `@Expose({ name })` changes. */
  key: string;
  /** It has a validator or a `@Field`, and is not excluded. */
  isFillable: boolean;
  /** It is excluded, or cannot be written. */
  isBarred: boolean;
  /** It has a decorator of class-validator. */
  hasRules: boolean;
  /** It must be there, though no validator says so. */
  isRequired?: boolean;
  isExposed: boolean;
  isOptional: boolean;
  /** It has `@Allow`, so any value will do where no type is known. */
  isAllowed: boolean;
  /** It has `@ValidateNested`; `'each'` when that is for a list. */
  nested?: 'one' | 'each';
  field?: ValueOptions;
  /** From NestJS's `@ApiProperty` and Swagger plugin. */
  api?: ApiSchema;
  reflected: unknown;
  /** From `@Type`. It has `pick` if the class depends on the object that holds the value. */
  declared?: { type(): unknown; pick?(holder: JsonObject): unknown; options: TypeOptions };
  validators: Validator[];
  /** From `@ValidateIf`. */
  conditions: ((object: object, value: unknown) => boolean)[];
  transforms: ((params: TransformFnParams) => unknown)[];
}

const PLAIN_TO_CLASS = 0;

const known = new WeakMap<object, Property[]>();
let builtInNames: Set<unknown> | undefined;

/** The decorated properties of a class, a parent's first. They are read once: class-validator scans every class to answer. */
export function propertiesOf(dto: Class): Property[] {
  if (!known.has(dto)) known.set(dto, readProperties(dto));
  return known.get(dto)!;
}

function readProperties(dto: Class): Property[] {
  const classValidator: typeof import('class-validator') = require('class-validator');
  const transformer = decoratorsOf(dto);
  const storage = classValidator.getMetadataStorage();
  builtInNames ??= new Set(Object.values(classValidator).filter((exported) => typeof exported === 'string'));

  const rules = storage.getTargetValidationMetadatas(dto, '', false, false);
  const fields = new Map<string, ValueOptions>();
  const ruled = new Set<string>();
  const others = new Set<string>();
  for (const prototype of lineage(dto.prototype)) {
    const own = rules.filter(({ target }) => target === prototype.constructor).map((rule) => rule.propertyName);
    for (const [name, options] of ownFields(prototype)) fields.set(name, { ...fields.get(name), ...options });
    for (const name of inDeclaredOrder(own, [...ownFields(prototype).keys()])) ruled.add(name);
    for (const name of decoratedNames(transformer, prototype.constructor)) others.add(name);
  }
  const exposed: string[] = transformer.getExposedProperties(dto, PLAIN_TO_CLASS);
  const excluded: string[] = transformer.getExcludedProperties(dto, PLAIN_TO_CLASS);
  const apiSchemas = apiSchemasOf(lineage(dto.prototype), ruled);

  return [...new Set([...ruled, ...exposed, ...apiSchemas.keys(), ...others])].map((name) => {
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
    const isBarred =
      name === undefined ||
      isExcluded ||
      !isWritable(dto, name) ||
      (conditional.length === 0 && validators.some(forbidsAnyValue));
    return {
      ...undecoratedProperty(dto, name),
      key: exposure?.name ?? name,
      isFillable: ruled.has(name) && !isBarred,
      isBarred,
      hasRules: own.length > 0,
      isExposed: exposure !== undefined,
      isOptional: conditional.some(isOptionalRule),
      isAllowed: own.some((rule) => rule.type === 'whitelistValidation'),
      nested: nested && (nested.each ? 'each' : 'one'),
      field: fields.get(name),
      api: apiSchemas.get(name),
      declared: type && declaredType(name, type),
      validators,
      conditions: conditional.filter((rule) => !isOptionalRule(rule)).map((rule) => rule.constraints[0]),
      transforms: transforms.filter(({ options }) => !options?.groups?.length).map(({ transformFn }) => transformFn),
    };
  });
}

export function undecoratedProperty(dto: Class, name: string): Property {
  const flags = { isFillable: false, isBarred: false, hasRules: false, isExposed: false, isOptional: false };
  const reflected: unknown = name && Reflect.getMetadata('design:type', dto.prototype, name);
  return { name, key: name, ...flags, isAllowed: false, reflected, validators: [], conditions: [], transforms: [] };
}

/** Whether the class has `@Exclude()` itself, and so takes only what it exposes. */
export function excludesAll(dto: Class): boolean {
  return decoratorsOf(dto).getStrategy(dto) === 'excludeAll';
}

function forbidsAnyValue({ name, constraints }: Validator): boolean {
  return name === 'isEmpty' || (name === 'equals' && constraints[0] === undefined);
}

/** In older releases the rule of `@IsOptional` has no name, and only its source tells it from a `@ValidateIf`. */
function isOptionalRule({ name, constraints }: Metadata): boolean {
  return name === 'isOptional' || /\[propertyName\] !== null && .*!== undefined/.test(String(constraints[0]));
}

function declaredType(property: string, { typeFunction, options = {} }: TypeMetadata): Property['declared'] {
  const typeFor = (object: JsonObject): unknown => typeFunction?.({ newObject: object, object, property });
  const pick = (holder: JsonObject): unknown => {
    try {
      return typeFor(holder);
    } catch {
      return undefined;
    }
  };
  let readsValue = false;
  pick(new Proxy({}, { get: () => void (readsValue = true) }));
  return readsValue ? { type: () => undefined, pick, options } : { type: () => typeFor({}), options };
}

function validatorsOf(rule: Metadata, storage: MetadataStorage): Validator[] {
  if (!rule.constraintCls) return [];
  return storage.getTargetValidatorConstraints(rule.constraintCls).map((constraint) => ({
    name: rule.name ?? constraint.name ?? 'custom',
    constraints: rule.constraints,
    each: rule.each,
    message: rule.message,
    validateIf: rule.validateIf,
    // Before 0.14 only the constraint has a name.
    isBuiltIn: builtInNames!.has(Object.hasOwn(rule, 'name') ? rule.name : constraint.name),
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
