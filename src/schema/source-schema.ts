import type { JsonSchema } from '../messages/tool-definition';
import type { SchemaSource } from '../decorators/value-options';
import { isPlainObject, jsonProblem } from '../json/plain-json';
import { argsBlueprint } from './args-schema';
import type { ArgDeclaration } from './args-schema';
import { besideArgs } from './beside-args';
import { toInputSchema } from './blueprint';
import type { Blueprint } from './blueprint';
import { propertiesOf } from './dto/properties';
import { HiddenKeys } from './hidden-keys';
import type { InputSchema, Report } from './input-schema';
import { copy, isObject } from '../json/json-value';
import { lintJsonSchema } from './lint-json-schema';
import { isUserClass } from './shape';
import { Shapes } from './shapes';
import { standardBlueprint, standardOf } from './standard-schema';
import type { Standard } from './standard-schema';
import { resolvePointer } from './structure/rule';

const ROOT_KEYWORD =
  /^(type|properties|required|(additional|pattern)Properties|(all|any|one)Of|items|enum|const|\$\w+)$/;

/**
 * The schema of `@Args` or of an agent's `outputSchema`. Without a source, the DTO is the `reflected` type.
 * The `hidden` keys are not shown to the model, and their values come with each check. The method's `args` join it.
 */
export function schemaOfSource(
  source: SchemaSource | undefined,
  options: { where: string; reflected?: unknown; hidden?: readonly string[]; args?: ArgDeclaration[] },
  report: Report,
): InputSchema {
  const { where, reflected, hidden = [], args = [] } = options;
  let blueprint = blueprintOf(source ?? reflected, where, report);
  if (args.length > 0) {
    const shared = new Set<string>();
    const values = argsBlueprint(args, report);
    blueprint &&= besideArgs(values, blueprint, (key) => shared.add(key));
    for (const arg of args.filter(({ name }) => shared.has(name))) {
      report(`${arg.where}: the schema of @Args has a key of the same name. Rename the argument.`);
    }
  }
  if (!blueprint) return toInputSchema(jsonBlueprint({ type: 'object' }, where));
  return toInputSchema(blueprint, hidden.length > 0 ? new HiddenKeys(blueprint, hidden, where, report) : undefined);
}

function blueprintOf(source: unknown, where: string, report: Report): Blueprint | undefined {
  const refuse = (mistake: string): undefined => void report(`${where}: ${mistake}`);
  if (isDeclaredSchema(source)) {
    const blueprint = declaredBlueprint(source, { where, report, ofStandard: standardBlueprint });
    if (!blueprint) return undefined;
    const { jsonSchema } = blueprint;
    if (!describesObject(jsonSchema, jsonSchema))
      return refuse('the schema must describe an object. Wrap it in one, as a named property.');
    jsonSchema.type = 'object';
    return blueprint;
  }
  if (typeof source === 'string') return refuse(`@Args takes all the arguments. For one, write @Arg('${source}').`);
  const shapes = new Shapes(report);
  const dto = isThunk(source) ? shapes.call(source, where) : source;
  if (isUserClass(dto)) return shapes.dtoBlueprint(dto, where);
  return refuse(
    'cannot tell the schema. Pass a DTO class, as in @Args(() => BookingDto), a JSON Schema or a zod schema.',
  );
}

/** A JSON Schema or a Standard Schema, as against a type. */
export function isDeclaredSchema(source: unknown): source is object {
  return isPlainObject(source) || '~standard' in Object(source);
}

export function declaredBlueprint(
  source: object,
  { where, report, ofStandard }: { where: string; report: Report; ofStandard(standard: Standard): Blueprint },
): Blueprint | undefined {
  const refuse = (mistake: string): undefined => void report(`${where}: ${mistake}`);
  const standard = standardOf(source);
  // A JSON Schema that zod wrote carries the Standard interface too, unlisted. It counts as JSON Schema.
  if (standard && !(isPlainObject(source) && '$schema' in source)) {
    try {
      return ofStandard(standard);
    } catch (error) {
      return refuse(
        `the schema cannot be shown to a model: ${(error as Error).message}. Change it, or pass a JSON Schema.`,
      );
    }
  }
  const notJson = jsonProblem(source, 'schema');
  if (notJson) return refuse(`${notJson}. Write the JSON Schema as plain JSON.`);
  const schema: JsonSchema = JSON.parse(JSON.stringify(source));
  if (Object.keys(schema).length > 0 && !Object.keys(schema).some((key) => ROOT_KEYWORD.test(key))) {
    return refuse(
      "the object is no JSON Schema, and would accept anything. Write { type: 'object', properties: { … } }.",
    );
  }
  const mistakes = lintJsonSchema(schema);
  for (const mistake of mistakes) refuse(`in the JSON Schema, ${mistake}. Correct it.`);
  return mistakes.length > 0 ? undefined : jsonBlueprint(schema, where);
}

/** A class compiled to ES5 looks like any function, and is known only by its decorators. */
export function isThunk(source: unknown): source is () => unknown {
  if (!isUserClass(source)) return typeof source === 'function' && !source.prototype;
  return !/^class\b/.test(String(source)) && propertiesOf(source).length === 0;
}

export function jsonBlueprint(jsonSchema: JsonSchema, where: string): Blueprint {
  return { jsonSchema, foreign: where, build: (json) => ({ value: copy(json) }) };
}

function describesObject(schema: unknown, root: JsonSchema): boolean {
  if (!isObject(schema)) return schema !== false;
  if (schema.type !== undefined) return [schema.type].flat().includes('object');
  const parts = [schema.allOf, schema.anyOf, schema.oneOf].flatMap((list) => list ?? []);
  if (typeof schema.$ref === 'string') parts.push(resolvePointer(root, schema.$ref) ?? true);
  return !('items' in schema || 'enum' in schema) && parts.every((part) => describesObject(part, root));
}
