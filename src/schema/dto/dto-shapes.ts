import { types } from 'node:util';
import type { Class } from '../../decorators/value-options';
import type { JsonSchema } from '../../messages/tool-definition';
import { setOwn } from '../../json/plain-json';
import { copy, fingerprint, isObject } from '../json-value';
import type { Flatten, JsonObject } from '../json-value';
import { objectSchema, plainShape } from '../shape';
import type { Member, Shape } from '../shape';
import type { Shapes } from '../shapes';
import { instantiate } from './instantiate';
import type { Slot } from './instantiate';
import { lineage, propertiesOf } from './properties';
import type { Property } from './properties';
import { propertyMember } from './property-member';
import { runValidators } from './run-validators';

/** The property and value that pick a class out of a discriminated union. */
interface Tag {
  key: string;
  value: unknown;
  isKept: boolean;
}

interface Entry extends Shape {
  dto: Class;
  tag?: Tag;
  isComplete: boolean;
  /** Set once the class turns out to contain itself. */
  reference?: string;
}

/** The DTO classes within one schema. Each is written out in place, unless it contains itself. */
export class DtoShapes {
  readonly definitions: Record<string, JsonSchema> = {};
  readonly validate = runValidators;
  private readonly entries: Entry[] = [];

  constructor(private readonly shapes: Shapes) {}

  /** An instance that a developer passed, as the JSON that a model would have sent for it. */
  readonly flatten: Flatten = (instance) => {
    const dto = lineage(Object.getPrototypeOf(instance))
      .map((prototype) => prototype.constructor as Class)
      .findLast((type) => this.entries.some((entry) => entry.dto === type));
    if (!dto) return undefined;
    const json: JsonObject = {};
    for (const { name, key, isFillable } of propertiesOf(dto)) {
      if (isFillable) setOwn(json, key, (instance as JsonObject)[name]);
    }
    const tag = this.entries.find((entry) => entry.dto === dto)!.tag;
    if (tag) json[tag.key] ??= tag.value;
    return json;
  };

  propertyOf(dto: Class, key: string): string {
    return propertiesOf(dto).find((property) => property.key === key)?.name ?? key;
  }

  rootShape(dto: Class, where: string): Shape {
    return this.build({ ...plainShape({}), dto, isComplete: false, reference: '#' }, where);
  }

  shapeOf(dto: Class, where: string, tag?: Tag): Shape {
    const entry =
      this.entries.find((known) => known.dto === dto && fingerprint(known.tag) === fingerprint(tag)) ??
      this.build({ ...plainShape({}), dto, tag, isComplete: false }, where);
    if (!entry.isComplete && !entry.reference) {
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

  private build(entry: Entry, where: string): Entry {
    const { dto, tag } = entry;
    this.entries.push(entry);
    const samples = this.samplesOf(dto, where);
    const slots: Slot[] = propertiesOf(dto).map((property) => ({
      property,
      member: property.isFillable
        ? this.memberOf(property, `${where}, ${dto.name}.${property.name}`, samples)
        : undefined,
    }));
    const members = slots.flatMap(({ member }) => (member && member.key !== tag?.key ? [member] : []));
    if (members.length === 0 && !tag) {
      const fix = 'Add class-validator decorators or @Field to its properties.';
      this.shapes.complain(where, `${dto.name} has no property that a model may fill. ${fix}`);
    }
    const tagMembers = tag
      ? [{ key: tag.key, schema: { type: typeof tag.value, enum: [tag.value] }, required: true }]
      : [];
    Object.assign(entry.schema, objectSchema([...tagMembers, ...members]));
    entry.revive = (json, path, findings) => {
      if (!isObject(json)) return undefined;
      const instance = instantiate(dto, slots, { json, path, findings });
      if (tag?.isKept && instance[tag.key] !== tag.value) instance[tag.key] = tag.value;
      return instance;
    };
    entry.isComplete = true;
    return entry;
  }

  /** Two fresh instances, which show the initialisers and whether each gives the same value every time. */
  private samplesOf(dto: Class, where: string): JsonObject[] {
    try {
      return [new dto(), new dto()] as JsonObject[];
    } catch (error) {
      const problem = `new ${dto.name}() threw "${(error as Error).message}"`;
      this.shapes.complain(where, `${problem}. Give the DTO a constructor that needs no arguments.`);
      return [];
    }
  }

  private memberOf(property: Property, where: string, samples: JsonObject[]): Member {
    const { shapes } = this;
    const member = propertyMember(property, { where, shapes, union: this.unionOf(property, where) });
    const [first, second] = samples.map((sample) => sample[property.name]);
    if (first === undefined || typeof first === 'function' || member.fallback !== undefined) return member;
    // `= null` only says that there is no value yet, and `new Date()` would be stale in the schema.
    if (first === null) return member.required && !property.field?.nullable ? member : { ...member, required: false };
    if (!types.isDate(first) && fingerprint(shapes.toJson(first)) === fingerprint(shapes.toJson(second))) {
      // The initialiser of a transformed property is a result, which need not be anything that a model may send.
      if (property.transforms.length === 0 || !property.field?.type) shapes.setDefault(member.schema, first, where);
    }
    return { ...member, required: false };
  }

  private unionOf({ declared }: Property, where: string): Shape | undefined {
    if (!declared?.options.discriminator) return undefined;
    const { property: key, subTypes } = declared.options.discriminator;
    const isKept = declared.options.keepDiscriminatorProperty === true;
    const cases = new Map<unknown, Shape>();
    for (const { name, value } of subTypes) {
      if (typeof value === 'function') cases.set(name, this.shapeOf(value, where, { key, value: name, isKept }));
      else this.shapes.complain(where, `the subtype "${name}" is undefined. Define its class before this one.`);
    }
    return {
      schema: { anyOf: [...cases.values()].map(({ schema }) => schema) },
      revive: (json, path, findings) =>
        isObject(json) ? cases.get(json[key])?.revive(json, path, findings) : copy(json),
    };
  }
}
