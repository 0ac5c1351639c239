import type { JsonSchema } from '../../index';
import type { InputSchema, Report } from '../../schema';
import { toInputSchema } from '../../schema/blueprint';
import { copy } from '../../json/json-value';
import type { JsonObject } from '../../json/json-value';
import type { Findings } from '../../schema/problems';
import { objectSchema, plainShape } from '../../schema/shape';
import { RouteInputs } from './route-inputs';
import type { DeclaredRoute, Field, Input } from './route-inputs';

/** A call's arguments, by where they go. */
export interface RequestParts {
  path: Record<string, string | undefined>;
  query: JsonObject;
  body?: unknown;
}

export interface RouteSchema {
  /** Its value is the repaired JSON: no default is added, and no validator of the application's runs before its guards. */
  input: InputSchema;
  pathNames: DeclaredRoute['pathNames'];
  partsOf(args: JsonObject): RequestParts;
}

/** One flat schema for a route's path, query and body. A part that shares a key with an earlier one is nested. */
export function routeSchema(route: DeclaredRoute, report: Report): RouteSchema {
  const inputs = new RouteInputs(route, report);
  const fields: Field[] = [];
  const isTaken = (key: string): boolean => fields.some((field) => field.key === key);
  const place = (name: string, input: Input): Placement => {
    const own = input.fields;
    if (!input.whole && !own.some(({ key }) => isTaken(key))) {
      fields.push(...own);
      const given = (args: JsonObject): Field[] => own.filter(({ key }) => Object.hasOwn(args, key));
      return { read: (args) => Object.fromEntries(given(args).map(({ key }) => [key, args[key]])) };
    }
    let key = name;
    while (isTaken(key)) key = `request_${key}`;
    const required = input.whole ? name === 'body' : own.some((field) => field.required);
    fields.push({ key, schema: input.whole ?? objectSchema(own), required });
    return { key, read: (args) => args[key] ?? {} };
  };
  const path = place('path', inputs.path());
  const query = place('query', inputs.query());
  const bodyInput = inputs.body();
  const body = bodyInput && place('body', bodyInput);

  const partsOf = (args: JsonObject): RequestParts => ({
    path: Object.fromEntries(Object.entries(path.read(args)).map(([name, value]) => [name, value?.toString()])),
    query: query.read(args) as JsonObject,
    body: body?.read(args),
  });
  const blueprint = inputs.shapes.blueprint(plainShape(objectSchema(fields)));
  const $defs = { ...(blueprint.jsonSchema.$defs as JsonSchema), ...inputs.definitions };
  const input = toInputSchema({
    ...blueprint,
    jsonSchema: { ...blueprint.jsonSchema, ...(Object.keys($defs).length > 0 && { $defs }) },
    revive: undefined,
    build(json, findings) {
      if (findings.list.length === 0) findUnsendable(partsOf(json), query.key, findings);
      return { value: copy(json) };
    },
  });
  const { spellers } = inputs;
  return {
    input,
    pathNames: route.pathNames,
    partsOf(args) {
      const parts = partsOf(args);
      const spelledBody = spellers.body?.(parts.body as JsonObject) ?? parts.body;
      return { path: parts.path, query: spellers.query?.(parts.query) ?? parts.query, body: spelledBody };
    },
  };
}

interface Placement {
  /** The key that holds the part, unless it is flat. */
  key?: string;
  read(args: JsonObject): object;
}

/** Values that a URL would turn into something else: another path, or a filter that is not there. */
function findUnsendable({ path, query }: RequestParts, queryKey: string | undefined, findings: Findings): void {
  for (const [key, value] of Object.entries(path)) {
    if (/^\.{0,2}$/.test(value ?? '-')) findings.add({ parent: undefined, key }, () => 'cannot be empty, "." or ".."');
  }
  const parent = queryKey === undefined ? undefined : { parent: undefined, key: queryKey };
  for (const [key, value] of Object.entries(query)) {
    if (Array.isArray(value) && value.length === 0)
      findings.add({ parent, key }, () => 'cannot be an empty list; give an item, or leave it out');
  }
}
