import type { Serialization } from '../decorators/exposure';
import { DefinitionError } from '../errors';
import type { Class } from '../decorators/value-options';
import type { JsonSchema } from '../messages/tool-definition';
import { jsonProblem } from '../json/plain-json';
import { applyOptions, enumValues } from './apply-options';
import type { Blueprint } from './blueprint';
import type { DtoShapes } from './dto/dto-shapes';
import type { Report } from './input-schema';
import { asJson } from './as-json';
import { copy } from '../json/json-value';
import { Findings } from './problems';
import { builtInShape, collectionShape, enumShape, isUserClass, plainShape } from './shape';
import type { Member, Shape } from './shape';
import type { Declaration, ShapeMaker } from './shape-maker';
import { fits, Memo } from './structure/fits';
import { toRule } from './structure/rule';
import type { Rule } from './structure/rule';
import { Structure } from './structure/structure';

const dtoFiles = (): typeof import('./dto/dto-shapes') => require('./dto/dto-shapes');

const TYPES = 'String, Number, Int, Boolean, Date, Object, a DTO class or [T]';

/** Makes the shapes of one schema, and holds what they share. */
export class Shapes implements ShapeMaker {
  readonly deferred = new Map<JsonSchema, readonly string[]>();
  private usedDtos?: DtoShapes;
  private readonly defaults: { schema: JsonSchema; value: unknown; where: string }[] = [];
  private readonly mistakes = new Set<string>();
  private readonly warnings = new Set<string>();
  private readonly rules = new Map<JsonSchema, Rule>();
  /** What references point into, once the whole schema is known. */
  private root?: JsonSchema;

  /** @param result Describes classes as a result with these options shows them. */
  constructor(
    private readonly report: Report,
    private readonly result?: Serialization,
  ) {}

  /** Loaded with the first DTO, so that a program without any starts sooner. */
  private get dtos(): DtoShapes {
    return (this.usedDtos ??= new (dtoFiles().DtoShapes)(this, { result: this.result, lateShape: Shapes.lateShape }));
  }

  complain(where: string, mistake: string): undefined {
    const line = `${where}: ${mistake}`;
    if (!this.mistakes.has(line)) this.report(line);
    this.mistakes.add(line);
  }

  warn(where: string, warning: string): void {
    this.warnings.add(`${where}: ${warning}`);
  }

  call(thunk: () => unknown, where: string): unknown {
    try {
      return thunk();
    } catch (error) {
      return this.complain(
        where,
        `its type function threw "${(error as Error).message}". Write it as () => Type, and scan once the type is defined.`,
      );
    }
  }

  ofType(type: unknown, where: string): Shape | undefined {
    if (Array.isArray(type) && type.length === 1) {
      const item = this.ofType(type[0], where);
      return item && collectionShape(item);
    }
    if (this.result && isUserClass(type) && 'toJSON' in type.prototype) return plainShape({});
    const shape = builtInShape(type) ?? (isUserClass(type) ? this.dtos.shapeOf(type, where) : undefined);
    return shape ?? this.complain(where, `its type is not one that JSON can carry. Make type return ${TYPES}.`);
  }

  infer({ options, reflected, where, decorator }: Declaration): Shape | undefined {
    if (options.type !== undefined) {
      const { type } = options;
      if (typeof type !== 'function' || builtInShape(type) || /^class\b/.test(String(type))) {
        return this.complain(
          where,
          `type must be a function that returns the type. Write type: () => ${(typeof type === 'function' && type.name) || 'String'}.`,
        );
      }
      const before = this.mistakes.size;
      const given = this.call(type, where);
      return this.mistakes.size > before ? undefined : this.ofType(given, where);
    }
    if (options.enum) {
      const shape = enumShape(enumValues(Object(options.enum)));
      return reflected === Array ? collectionShape(shape) : shape;
    }
    if (reflected === Array) {
      return this.complain(
        where,
        `cannot tell the item type of an array. Add type: () => [String] to its ${decorator}.`,
      );
    }
    if (reflected !== Object && (builtInShape(reflected) || isUserClass(reflected)))
      return this.ofType(reflected, where);
    return this.complain(
      where,
      `cannot tell its type. Add type: () => String (or ${TYPES.slice(8)}) to its ${decorator}.`,
    );
  }

  member(key: string, declaration: Declaration, shape = this.infer(declaration)): Member {
    const { options, where } = declaration;
    const required = !options.optional && options.default === undefined;
    if (!shape) return { ...plainShape({}), key, required };
    applyOptions(shape, options, (mistake) => this.complain(where, mistake));
    const fallback = options.default === undefined ? undefined : this.setDefault(shape.schema, options.default, where);
    return { ...shape, key, required, fallback };
  }

  toJson(value: unknown, schema?: JsonSchema): unknown {
    const json = copy(asJson(value, this.usedDtos?.flatten));
    return schema?.format === 'date' && typeof json === 'string' ? json.replace('T00:00:00.000Z', '') : json;
  }

  fits(schema: JsonSchema, json: unknown): boolean {
    const root = this.root ?? { $defs: this.usedDtos?.definitions };
    const deferred = (part: JsonSchema): readonly string[] | undefined => this.deferred.get(part);
    const rule = this.rules.get(schema) ?? toRule(schema, root, this.root && deferred);
    if (this.root) this.rules.set(schema, rule);
    return fits(rule, json, new Memo());
  }

  /** Shows a default, and gives it as JSON. It is checked when the whole schema is known. */
  private setDefault(schema: JsonSchema, value: unknown, where: string): unknown {
    const json = this.toJson(value, schema);
    const notJson = jsonProblem(json, 'the default');
    if (notJson) return this.complain(where, `${notJson}. Give a default that JSON can carry.`);
    this.defaults.push({ schema, value: json, where });
    schema.default = copy(json);
    return json;
  }

  dtoBlueprint(dto: Class, where: string): Blueprint {
    return { ...this.blueprint(this.dtos.rootShape(dto, where)), propertyOf: (key) => this.dtos.propertyOf(dto, key) };
  }

  private static lateShape(dto: Class, where: string): Shape {
    const shapes = new Shapes((mistake) => {
      throw new DefinitionError([mistake]);
    });
    const shape = shapes.dtos.rootShape(dto, where, true);
    const { jsonSchema, deferred } = shapes.blueprint(shape);
    const structure = new Structure(jsonSchema, { deferred });
    return {
      schema: jsonSchema,
      revive: (json, path, findings) => shape.revive(structure.check(json, findings, [], path), path, findings),
    };
  }

  blueprint<Value>({ schema, revive }: Shape): Blueprint<Value> {
    const { definitions = {}, flatten, validate } = this.usedDtos ?? {};
    const root = Object.keys(definitions).length > 0 ? { ...schema, $defs: definitions } : schema;
    this.root = root;
    // A closure over `this` would keep all of it for as long as the tool lives.
    const deferred = this.deferred.size > 0 ? this.deferred.get.bind(this.deferred) : undefined;
    for (const { schema: part, value, where } of this.defaults) {
      const findings = new Findings();
      new Structure(part, { root, deferred }).explain(value, findings);
      const faults = findings.toProblems().map(({ path, message }) => (path ? `${path}: ${message}` : message));
      if (faults.length > 0)
        this.complain(
          where,
          `the default breaks its own rules (${faults.join('; ')}). Change the default or the rules.`,
        );
    }
    return {
      jsonSchema: root,
      deferred,
      flatten,
      warnings: [...this.warnings],
      revive: (json, findings) => ({ value: revive(json, undefined, findings) as Value }),
      build(json, findings) {
        const built = { value: revive(json, undefined, findings) as Value };
        const pending = validate?.(built.value as object, findings);
        return pending ? pending.then(() => built) : built;
      },
    };
  }
}
