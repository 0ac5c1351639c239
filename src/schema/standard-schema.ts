import type { JsonSchema } from '../messages/tool-definition';
import type { Blueprint, Built } from './blueprint';
import { copy, isObject } from '../json/json-value';
import { CONSTRAINTS } from './keywords';
import type { Findings, Path } from './problems';
import { subschemas } from './structure/subschemas';

interface Result {
  value?: unknown;
  issues?: readonly { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] }[];
}

/** The part of Standard Schema and Standard JSON Schema that we use. */
export interface Standard {
  vendor: string;
  validate(value: unknown): Result | Promise<Result>;
  jsonSchema?: Record<'input' | 'output', (options: { target: string; libraryOptions?: object }) => JsonSchema>;
}

/** What a zod schema has beside that. */
interface ZodSchema {
  _zod: { run(payload: { value: unknown; issues: [] }, how: { async: true }): Result | Promise<Result> };
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: Result }>;
}

const ALL_CONSTRAINTS = [...CONSTRAINTS.keys()];
const ALL_BUT_FORMAT = ALL_CONSTRAINTS.filter((keyword) => keyword !== 'format');

/** The Standard interface of a schema, if it has one. */
export function standardOf(source: unknown): Standard | undefined {
  const { '~standard': standard, _zod } = Object(source) as Partial<ZodSchema> & { '~standard'?: Standard };
  if (!standard || !_zod) return standard;
  // zod's `validate` first tries without waiting. It drops the promise of a refinement, whose rejection ends the process.
  const validate = (value: unknown): Result | Promise<Result> => {
    const ran = _zod.run({ value, issues: [] }, { async: true });
    if (!('then' in ran)) return ran.issues!.length > 0 ? standard.validate(value) : ran;
    return ran.then(async (result) => {
      if (result.issues!.length === 0) return result;
      // Only a whole parse puts the issues into words.
      const { data, error } = await (source as ZodSchema).safeParseAsync(value);
      return { value: data, issues: error?.issues };
    });
  };
  return { vendor: standard.vendor, jsonSchema: standard.jsonSchema, validate };
}

/** Throws if the library cannot express the schema as JSON Schema. */
export function standardBlueprint(standard: Standard): Blueprint {
  return {
    jsonSchema: sideOf(standard, 'input', describeZodType),
    // The library judges values: it may trim first, or use flags that a pattern cannot show. A date with no pattern
    // is one that it would hand to `new Date`, which takes 30 February.
    deferred: ({ format, pattern }) => (format === 'date-time' && !pattern ? ALL_BUT_FORMAT : ALL_CONSTRAINTS),
    build(json, findings) {
      const result = standard.validate(copy(json));
      return 'then' in result ? result.then((settled) => read(settled, findings)) : read(result, findings);
    },
  };
}

/** For a result: the output side, as it is written. */
export function resultBlueprint(standard: Standard): Blueprint {
  let isChanged = false;
  const jsonSchema = sideOf(standard, 'output', ({ zodSchema, jsonSchema: part }) => {
    const { type } = zodSchema._zod.def;
    if (type === 'date') Object.assign(part, { type: 'string', format: 'date-time' });
    if (type === 'bigint') Object.assign(part, { type: 'string', pattern: '^-?\\d+$' });
    if (type === 'set') part.type = 'array';
    isChanged ||= ['date', 'bigint', 'set', 'map', 'pipe', 'transform'].includes(type);
  });
  // The library can judge only what is written as it would come in.
  if (isChanged) return { jsonSchema, build: (json) => ({ value: copy(json) }) };
  return { ...standardBlueprint(standard), shown: jsonSchema };
}

function sideOf(standard: Standard, side: 'input' | 'output', override: typeof describeZodType): JsonSchema {
  if (!standard.jsonSchema)
    throw new Error('it does not implement Standard JSON Schema, as zod does from 4.2 (but not zod/mini)');
  const isZod = standard.vendor === 'zod';
  const libraryOptions = isZod ? { unrepresentable: 'any', override } : undefined;
  const jsonSchema = copy(standard.jsonSchema[side]({ target: 'draft-2020-12', libraryOptions }));
  delete jsonSchema.$schema;
  if (isZod) tidyZod(jsonSchema);
  return jsonSchema;
}

function read({ value, issues = [] }: Result, findings: Findings): Built<unknown> {
  const fresh: [Path, string][] = [];
  const hasFindings = findings.list.length > 0;
  for (const issue of issues) {
    let path: Path;
    for (const segment of issue.path ?? []) {
      const key = typeof segment === 'object' ? segment.key : segment;
      path = { parent: path, key: typeof key === 'number' ? key : String(key) };
    }
    const isRepeat = findings.has(path) || (hasFindings && 'code' in issue && issue.code === 'unrecognized_keys');
    if (!isRepeat) fresh.push([path, issue.message]);
  }
  for (const [path, message] of fresh) findings.add(path, () => message, true);
  // zod copies only the top level of a default.
  return { value: copy(value) };
}

function describeZodType(found: {
  zodSchema: { _zod: { def: { type: string; coerce?: boolean } } };
  jsonSchema: JsonSchema;
}): void {
  const { type, coerce } = found.zodSchema._zod.def;
  if (type === 'date' && coerce) Object.assign(found.jsonSchema, { type: 'string', format: 'date-time' });
  else if (type === 'date') throw new Error('JSON has no dates, so z.date() must be z.coerce.date()');
  else if (['bigint', 'symbol', 'map', 'set', 'function', 'nan'].includes(type)) throw new Error(`JSON has no ${type}`);
}

function tidyZod(root: JsonSchema): void {
  const all = [...subschemas(root)];
  const hasIntersection = all.some(([{ allOf }]) => Array.isArray(allOf) && allOf.some((part) => !part.pattern));
  for (const [schema, pointer] of all) {
    if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
    if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
    // z.object() drops unknown keys in silence, which would lose a misspelt argument. One side of an
    // intersection cannot be closed, since it does not know the other's keys.
    const mayBeSide = hasIntersection && /(\/allOf|^#\/\$defs)\/[^/]+(\/(any|one)Of\/\d+)*$/.test(pointer);
    if (isObject(schema.properties) && !mayBeSide) schema.additionalProperties ??= false;
  }
}
