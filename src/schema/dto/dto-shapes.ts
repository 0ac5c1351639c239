import { types } from 'node:util';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import { copy, fingerprint, isObject } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import { jsonProblem, setOwn } from '../../json/plain-json';
import type { JsonSchema } from '../../messages/tool-definition';
import type { Flatten } from '../as-json';
import type { Findings } from '../problems';
import { isUserClass, objectSchema, plainShape } from '../shape';
import type { Member, Shape } from '../shape';
import type { ShapeMaker } from '../shape-maker';
import { addOtherKeys, construct, instantiate } from './instantiate';
import type { Slot } from './instantiate';
import { excludesAll, lineage, propertiesOf } from './properties';
import type { Property } from './properties';
import { propertyMember } from './property-member';
import { resultPropertiesOf } from './result-properties';
import { runValidators } from './run-validators';
import { extraModelsOf } from './swagger';

/** The property and value that pick a class out of a discriminated union. */
interface Tag {
  key: string;
  value: unknown;
  isKept: boolean;
}

interface Entry extends Shape {
  dto: Class;
  tag?: Tag;
  /** It may have no validators, and then takes what is sent, as it does under NestJS's `ValidationPipe`. */
  isNested?: boolean;
  slots?: Slot[];
  isComplete: boolean;
  /** Set once the class turns out to contain itself. */
  reference?: string;
}

interface DtoOptions {
  /** The classes are described as a result shows them. */
  result?: Serialization;
  /** The shape of a class that is known only when its value comes. It checks the structure too. */
  lateShape(dto: Class, where: string): Shape;
}

/** The DTO classes within one schema. Each is written out in place, unless it contains itself. */
export class DtoShapes {
  readonly definitions: Record<string, JsonSchema> = {};
  private readonly entries: Entry[] = [];

  constructor(
    private readonly shapes: ShapeMaker,
    private readonly options: DtoOptions,
  ) {}

  readonly validate = (root: object, findings: Findings): Promise<void> | undefined =>
    runValidators(root, findings, this.options.result ? this.shownProperties : propertiesOf);

  private readonly shownProperties = (dto: Class): Property[] =>
    this.entries.find((entry) => entry.dto === dto)?.slots?.map(({ property }) => property) ?? [];

  /** An instance that a developer passed, as the JSON that a model would have sent for it. */
  readonly flatten: Flatten = (instance) => {
    const entry = lineage(Object.getPrototypeOf(instance))
      .map((prototype) => this.entries.find(({ dto }) => dto === prototype.constructor))
      .findLast(Boolean);
    if (!entry?.slots) return undefined;
    const json: JsonObject = entry.schema.additionalProperties === false ? {} : { ...instance };
    for (const { property, member } of entry.slots) {
      delete json[property.name];
      if (member) setOwn(json, property.key, (instance as JsonObject)[property.name]);
    }
    if (entry.tag) json[entry.tag.key] ??= entry.tag.value;
    return json;
  };

  propertyOf(dto: Class, key: string): string {
    return propertiesOf(dto).find((property) => property.key === key)?.name ?? key;
  }

  rootShape(dto: Class, where: string, isNested = false): Shape {
    return this.build({ ...plainShape({}), dto, isNested, isComplete: false, reference: '#' }, where);
  }

  shapeOf(dto: Class, where: string, { tag, isNested }: Pick<Entry, 'tag' | 'isNested'> = {}): Shape {
    const entry =
      this.entries.find((known) => known.dto === dto && fingerprint(known.tag) === fingerprint(tag)) ??
      this.build({ ...plainShape({}), dto, tag, isNested, isComplete: false }, where);
    // Written out in place, entities that all refer to each other would take a page for every route between them.
    if (!entry.reference && (!entry.isComplete || this.isTooLarge(entry))) {
      const stem = dto.name.replace(/\W/g, '') || 'Type';
      const name = stem in this.definitions ? `${stem}${this.entries.indexOf(entry)}` : stem;
      this.definitions[name] = entry.schema;
      entry.reference = `#/$defs/${name}`;
    }
    return {
      schema: entry.reference ? { $ref: entry.reference } : { ...entry.schema },
      revive: (json, path, findings) => entry.revive(json, path, findings),
    };
  }

  private isTooLarge({ schema }: Entry): boolean {
    return JSON.stringify(schema).length > MAX_INLINE_CHARS;
  }

  private build(entry: Entry, where: string): Entry {
    const { dto, tag } = entry;
    const { result } = this.options;
    this.entries.push(entry);
    const properties = result ? resultPropertiesOf(dto, result) : propertiesOf(dto);
    const isUnruled = !properties.some(({ hasRules, field }) => hasRules || field);
    const isLoose = isUnruled && entry.isNested === true;
    const samples = result ? [] : this.samplesOf(dto, where, isLoose);
    const slots: Slot[] = (entry.slots = properties.map((property) => {
      const place = `${where}, ${dto.name}.${property.name}`;
      if (isLoose && !property.isBarred) property = { ...property, isFillable: true, isAllowed: true, hasRules: true };
      else if (property.api && !property.isFillable && !property.isBarred) {
        this.shapes.warn(place, 'it has no validator, so the model cannot fill it. Add one, or @Field.');
      }
      return { property, member: property.isFillable ? this.memberOf(property, { dto, place, samples }) : undefined };
    }));
    const members = slots.flatMap(({ member }) => (member && member.key !== tag?.key ? [member] : []));
    if (members.length === 0 && !tag && !entry.isNested && !result) {
      const fix = 'Add class-validator decorators or @Field to its properties.';
      this.shapes.complain(where, `${dto.name} has no property that a model may fill. ${fix}`);
    }
    const isOpen = result !== undefined || (isLoose && !excludesAll(dto));
    if (isOpen && !result) this.shapes.warn(where, `${dto.name} has no validators, so it takes any keys. Add some.`);
    const tagMembers = tag
      ? [{ key: tag.key, schema: { type: typeof tag.value, enum: [tag.value] }, required: true }]
      : [];
    Object.assign(entry.schema, objectSchema([...tagMembers, ...members]));
    if (isOpen) delete entry.schema.additionalProperties;

    // A result's validators need only its class. An entity's constructor may want arguments.
    const create = (): JsonObject =>
      samples.length > 0 ? construct(dto) : Object.create(result ? { constructor: dto } : dto.prototype);
    entry.revive = (json, path, findings) => {
      if (!isObject(json)) return undefined;
      const instance = instantiate(create(), slots, { json, path, findings });
      if (isOpen && !result) addOtherKeys(instance, slots, { json, path, findings });
      if (tag?.isKept && instance[tag.key] !== tag.value) instance[tag.key] = tag.value;
      return instance;
    };
    entry.isComplete = true;
    return entry;
  }

  /** Two fresh instances, which show the initialisers and whether each gives the same value every time. */
  private samplesOf(dto: Class, where: string, mayFail: boolean): JsonObject[] {
    try {
      return [construct(dto), construct(dto)];
    } catch (error) {
      const problem = `new ${dto.name}() threw "${(error as Error).message}"`;
      if (!mayFail) this.shapes.complain(where, `${problem}. Give the DTO a constructor that needs no arguments.`);
      return [];
    }
  }

  private memberOf(property: Property, { dto, place, samples }: MemberSite): Member {
    const { shapes } = this;
    const member = propertyMember(property, {
      where: place,
      shapes,
      models: extraModelsOf(dto),
      union: this.unionOf(property, place),
      ofClass: (type, isObject) => {
        // Its `toJSON` may write anything. A class such as Decimal or ObjectId is rarely sent as an object.
        if (this.options.result && 'toJSON' in type.prototype) return undefined;
        const isDescribed = isObject || propertiesOf(type).length > 0;
        return isDescribed ? this.shapeOf(type, place, { isNested: true }) : undefined;
      },
    });
    const [first, second] = samples.map((sample) => sample[property.name]);
    if (first === undefined || typeof first === 'function' || member.fallback !== undefined) return member;
    // `= null` only says that there is no value yet, and `new Date()` would be stale in the schema.
    if (first === null) return member.required && !shapes.fits(member.schema, null) ? member : optional(member);
    const json = shapes.toJson(first, member.schema);
    const isSteady = fingerprint(json) === fingerprint(shapes.toJson(second, member.schema));
    if (types.isDate(first) || !isSteady || jsonProblem(json, '')) return optional(member);
    const isFit = shapes.fits(member.schema, json);
    // The initialiser of a transformed property is a result, which need not be anything that a model may send.
    const isTransformed = property.transforms.length > 0;
    if (isFit && !(isTransformed && property.field?.type)) member.schema.default = json;
    // `name = ''` under `@IsNotEmpty()` is a placeholder too.
    return isFit || isTransformed ? optional(member) : member;
  }

  private unionOf(property: Property, where: string): Shape | undefined {
    const { declared } = property;
    if (!declared?.options.discriminator) return declared?.pick && this.pickedShape(declared.pick, where);
    const { property: key, subTypes } = declared.options.discriminator;
    const isKept = declared.options.keepDiscriminatorProperty === true;
    const cases = new Map<unknown, Shape>();
    for (const { name, value } of subTypes) {
      const tag = { key, value: name, isKept };
      if (typeof value === 'function') cases.set(name, this.shapeOf(value, where, { tag, isNested: true }));
      else this.shapes.complain(where, `the subtype "${name}" is undefined. Define its class before this one.`);
    }
    return {
      schema: { anyOf: [...cases.values()].map(({ schema }) => schema) },
      revive: (json, path, findings) =>
        isObject(json) ? cases.get(json[key])?.revive(json, path, findings) : copy(json),
    };
  }

  /** For a `@Type` that picks the class by looking at the object that holds the value. */
  private pickedShape(pick: (holder: JsonObject) => unknown, where: string): Shape {
    this.shapes.warn(
      where,
      'its class depends on the value, so the model is not shown it. Give @Type a discriminator.',
    );
    const known = new Map<Class, Shape>();
    return {
      schema: { type: 'object' },
      revive: (json, path, findings, holder = {}) => {
        const type = this.options.result ? undefined : pick(copy(holder));
        if (!isUserClass(type)) return copy(json);
        if (!known.has(type)) known.set(type, this.options.lateShape(type, where));
        return known.get(type)!.revive(json, path, findings);
      },
    };
  }
}

const MAX_INLINE_CHARS = 20_000;

interface MemberSite {
  dto: Class;
  place: string;
  samples: JsonObject[];
}

const optional = (member: Member): Member => ({ ...member, required: false });
