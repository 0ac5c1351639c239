import type { Type } from '@nestjs/common';
import type { JsonSchema } from '../../index';
import type { Report } from '../../schema';
import { propertiesOf } from '../../schema/dto/properties';
import { isObject } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import { lintJsonSchema } from '../../schema/lint-json-schema';
import { allowNull, collectionShape, isUserClass, plainShape } from '../../schema/shape';
import { Shapes } from '../../schema/shapes';
import { standardBlueprint } from '../../schema/standard-schema';
import type { Standard } from '../../schema/standard-schema';
import { resolvePointer } from '../../schema/structure/rule';
import { subschemas } from '../../schema/structure/subschemas';
import type { NestParameter } from '../nest-parameters';
import { spellerFor } from './spelling';
import { hintsOf, standardOf } from './value-hints';
import type { Documented } from './value-hints';

export interface DeclaredRoute {
  where: string;
  handler: object;
  parameters: NestParameter[];
  reflected: readonly unknown[];
  /** The parameters of its path, each with whether it is required. */
  pathNames: ReadonlyMap<string, boolean>;
}

export interface Field {
  key: string;
  schema: JsonSchema;
  required: boolean;
}

/** What a route takes in its path, its query or its body. */
export interface Input {
  fields: Field[];
  /** In place of fields, for a list, a union or a free-form object. */
  whole?: JsonSchema;
}

type Place = 'path' | 'query' | 'body';

/** Reads what a route takes from its parameters, their pipes and its Swagger decorators. */
export class RouteInputs {
  readonly shapes: Shapes;
  /** Those of Standard Schemas. `shapes` holds those of DTOs. */
  readonly definitions: Record<string, unknown> = {};
  readonly spellers: Partial<Record<Place, (values: JsonObject) => JsonObject>> = {};
  private readonly documented: Documented[];

  constructor(
    private readonly route: DeclaredRoute,
    report: Report,
  ) {
    this.shapes = new Shapes(report);
    this.documented = Reflect.getMetadata('swagger/apiParameters', route.handler) ?? [];
  }

  /** Every name in the path, also one that only a guard reads. */
  path(): Input {
    const { fields } = this.inputAt('path');
    return {
      fields: [...this.route.pathNames].map(([key, required]) => ({
        ...(fields.find((field) => field.key === key) ?? { key, schema: { type: 'string' } }),
        required,
      })),
    };
  }

  query(): Input {
    return this.inputAt('query');
  }

  body(): Input | undefined {
    const input = this.inputAt('body');
    return input.whole || input.fields.length > 0 ? input : undefined;
  }

  private inputAt(place: Place): Input {
    const parameters = this.route.parameters.filter(({ kind }) => kind === place);
    const documented = this.documented.filter((entry) => entry.in === place);
    const fields = new Map<string, Field>();
    let whole: JsonSchema | undefined;
    const unnamed = documented.find(({ name }) => !name);
    // Stands for what only Swagger knows of, since the route reads it through `@Req()` or a guard.
    const unbound: NestParameter = { index: -1, kind: place, pipes: [] };
    for (const parameter of unnamed && parameters.length === 0 ? [unbound] : parameters.filter(({ data }) => !data)) {
      const schema = this.wholeOf(parameter, unnamed);
      if (!isObject(schema.properties)) whole = schema;
      for (const [key, part] of Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>)) {
        fields.set(key, { key, schema: part, required: [schema.required].flat().includes(key) });
      }
    }
    const names = [...parameters.map(({ data }) => data), ...documented.map(({ name }) => name)];
    for (const key of names.filter((name): name is string => Boolean(name))) {
      if (fields.has(key)) continue;
      const parameter = parameters.find(({ data }) => data === key) ?? unbound;
      const entry = documented.find(({ name }) => name === key);
      fields.set(key, { key, ...this.valueOf(parameter, entry) });
    }
    return { fields: [...fields.values()], whole: fields.size > 0 ? undefined : whole };
  }

  /** The schema of `@Body()`, `@Query()` or `@Param()` without a name. */
  private wholeOf(parameter: NestParameter, documented: Documented | undefined): JsonSchema {
    const reflected = this.route.reflected[parameter.index];
    if (reflected === undefined && !documented && !standardOf(parameter, reflected)) {
      this.shapes.complain(
        this.whereOf(parameter),
        'its type was not recorded. Compile with "emitDecoratorMetadata", as Nest needs too, and import the DTO without `type`.',
      );
    }
    const { schema, dto } = this.valueOf(parameter, documented);
    if (!dto && !schema.properties && isSelfContained(documented?.schema)) return structuredClone(documented.schema);
    // A DTO that contains itself is a reference.
    const root = this.shapes.blueprint(plainShape({})).jsonSchema;
    const object = ((schema.$ref && resolvePointer(root, schema.$ref as string)) || schema) as JsonSchema;
    if (dto && parameter.kind === 'body') allowUnionsWithNull(dto, object);
    const { kind } = parameter;
    if (dto && object.properties && (kind === 'query' || kind === 'body')) this.spellers[kind] = spellerFor(dto, kind);
    return object;
  }

  private valueOf(parameter: NestParameter, documented?: Documented): Omit<Field, 'key'> & { dto?: Type } {
    const where = this.whereOf(parameter);
    const reflected = this.route.reflected[parameter.index];
    const standard = standardOf(parameter, reflected);
    if (standard) return this.standardValue(standard, where);

    const { type, isList, required, fallback, ...options } = hintsOf(parameter, reflected, documented);
    const item = (type ? this.shapes.ofType(type, where) : undefined) ?? plainShape({});
    const shape = isList ? collectionShape(item) : item;
    const { schema } = this.shapes.member('', { options, reflected, where, decorator: '@Arg' }, shape);
    if (fallback !== undefined) schema.default = fallback;
    return { schema, required, dto: isUserClass(type) ? (type as Type) : undefined };
  }

  private standardValue(standard: Standard, where: string): Omit<Field, 'key'> {
    try {
      const { jsonSchema, deferred } = standardBlueprint(standard);
      const prefix = `Part${Object.keys(this.definitions).length}`;
      for (const [part] of subschemas(jsonSchema)) {
        this.shapes.deferred.set(part, deferred!(part) ?? []);
        if (part.$ref === '#') this.definitions[prefix] = jsonSchema;
        if (part.$ref) part.$ref = String(part.$ref).replace(/^#(\/\$defs\/)?/, () => `#/$defs/${prefix}`);
      }
      for (const [name, part] of Object.entries(jsonSchema.$defs ?? {})) this.definitions[prefix + name] = part;
      delete jsonSchema.$defs;
      return { schema: jsonSchema, required: 'issues' in standard.validate(undefined) };
    } catch (error) {
      this.shapes.complain(where, `the schema cannot be shown to a model: ${(error as Error).message}. Change it.`);
      return { schema: {}, required: false };
    }
  }

  private whereOf({ index }: NestParameter): string {
    return index < 0 ? this.route.where : `${this.route.where}, parameter ${index + 1}`;
  }
}

/** Whether the schema that `@ApiBody` wrote out can stand without the rest of the OpenAPI document. */
function isSelfContained(schema: JsonSchema | undefined): schema is JsonSchema {
  return schema?.properties !== undefined && lintJsonSchema(schema).length === 0;
}

/**
 * `@IsOptional() note?: string | null` is how a route says that `null` clears a value. It reflects as `Object`
 * although its type is known. So do enums, interfaces and properties with only an initialiser, which are left alone.
 */
function allowUnionsWithNull(dto: Type, object: JsonSchema): void {
  const properties = ((object.items as JsonSchema | undefined) ?? object).properties as Record<string, JsonSchema>;
  for (const { key, reflected, isOptional, declared, field } of propertiesOf(dto)) {
    const schema = properties?.[key];
    if (!schema) continue;
    const nested = declared?.pick ? undefined : declared?.type();
    if (isUserClass(nested)) allowUnionsWithNull(nested as Type, schema);
    const isDefinite = schema.type === 'object' ? 'properties' in schema : 'type' in schema;
    const isUnion = reflected === Object && isDefinite && !('enum' in schema) && !('default' in schema);
    if (isOptional && isUnion && field?.nullable !== false) allowNull(schema);
  }
}
