import type { JsonSchema } from '../messages/tool-definition';
import { UsageError } from '../errors';
import { isPlainObject, setOwn } from '../json/plain-json';
import type { Outline, Report } from './input-schema';
import { asJson, TOO_DEEP } from './as-json';
import { fingerprint, isObject, rewrite } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import { lintJsonSchema } from './lint-json-schema';
import { Findings, keysOf } from './problems';
import { resolvePointer } from './structure/rule';
import { Structure } from './structure/structure';
import { subschemas } from './structure/subschemas';
import { withoutUnusedDefinitions } from './unused-definitions';

const CONDITIONS = ['if', 'then', 'else', 'not', 'dependencies', 'dependentRequired', 'dependentSchemas'];

/** The keys of `fromContext`: taken out of what the model sees, filled by the application, and never quoted. */
export class HiddenKeys {
  readonly shown: JsonSchema;
  /** What is shown, with the hidden keys forbidden even where other extra keys are allowed. */
  readonly enforced: JsonSchema;
  private readonly required = new Set<string>();
  private readonly schemas: Map<string, unknown[]>;
  private readonly structures = new Map<string, Structure>();
  /** Some other part of the schema depends on a hidden key. */
  private isEntangled = false;

  constructor(
    private readonly outline: Outline,
    private readonly keys: readonly string[],
    private readonly where: string,
    report: Report,
  ) {
    const { jsonSchema: root, deferred, foreign } = outline;
    const { $defs = {}, definitions = {} } = root;
    this.schemas = new Map(keys.map((key) => [key, []]));
    const removed = new Set<unknown>();
    this.shown = withoutUnusedDefinitions(this.hide(root, removed) as JsonSchema);
    const forbidden = Object.fromEntries(keys.map((key) => [key, false]));
    this.enforced = { ...this.shown, properties: { ...(this.shown.properties as object), ...forbidden } };

    for (const [key, allOf] of this.schemas) {
      this.structures.set(key, new Structure({ allOf, $defs, definitions }, { root, deferred, foreign }));
      if (allOf.length === 0)
        report(`${where}: fromContext names "${key}", which the schema lacks. Declare it, or take it off the list.`);
      if (new Set(allOf.map(fingerprint)).size > 1) this.isEntangled = true;
    }
    const isRecursive = [...subschemas(this.shown)].some(
      ([{ $ref }]) => typeof $ref === 'string' && removed.has(resolvePointer(root, $ref)),
    );
    if (this.isEntangled || isRecursive || lintJsonSchema(this.shown).length > 0) {
      report(
        `${where}: a key of fromContext is also part of a condition, a reference or a recursive type, so it cannot be hidden. ` +
          'Declare it once, on an outer object of its own.',
      );
    }
  }

  /** The application's values as JSON. They are not repaired: a wrong one is the developer's mistake. */
  read(values: JsonObject = {}): JsonObject {
    const secrets: JsonObject = {};
    for (const key of this.keys) {
      const value = asJson(Object.hasOwn(values, key) ? values[key] : undefined, this.outline.flatten);
      if (value === undefined) {
        if (!this.required.has(key)) continue;
        throw new UsageError(`${this.where}: the context has no "${key}". Pass it in the context option.`);
      }
      const findings = new Findings();
      if (value !== TOO_DEEP) this.structures.get(key)!.explain(value, findings);
      if (value === TOO_DEEP || findings.list.length > 0) throw this.invalid(key);
      setOwn(secrets, key, value);
    }
    return secrets;
  }

  merge(json: JsonObject, secrets: JsonObject): JsonObject {
    return { ...rewrite(json, (value, key) => (this.schemas.has(key as string) ? undefined : value)), ...secrets };
  }

  /** Throws if a validator refused a hidden value, and withholds any message that quotes one. */
  screen(findings: Findings, secrets: JsonObject, value: unknown): void {
    const refused = findings.list.filter(({ custom, path }) => custom && this.schemas.has(keysOf(path)[0] as string));
    if (refused.length > 0 && findings.list.every(({ custom }) => custom))
      throw this.invalid(keysOf(refused[0].path)[0]);

    const properties = this.keys.map((key) => this.outline.propertyOf?.(key) ?? key);
    const transformed = isObject(value) ? properties.map((property) => asJson(value[property])) : [];
    const texts = leaves([secrets, transformed]).flatMap((text) => [
      text,
      text.trim(),
      JSON.stringify(text).slice(1, -1),
    ]);
    findings.list = findings.list.filter((finding) => !refused.includes(finding));
    for (const finding of findings.list.filter(({ custom }) => custom)) {
      if (texts.some((text) => quotes(finding.message, text))) finding.message = 'is not valid here';
      if (keysOf(finding.path).some((key) => typeof key === 'string' && texts.includes(key))) finding.path = undefined;
    }
  }

  private invalid(key: string | number): UsageError {
    return new UsageError(`${this.where}: the context's "${key}" is not valid for the schema. Pass a value that is.`);
  }

  /** Takes the keys out of a schema for the root object, and out of whatever it is composed of. */
  private hide(schema: unknown, removed: Set<unknown>): unknown {
    if (!isObject(schema)) return schema;
    removed.add(schema);
    const { $ref, ...result } = schema;
    const conditions = JSON.stringify(CONDITIONS.map((keyword) => schema[keyword]));
    if (this.keys.some((key) => conditions.includes(JSON.stringify(key)))) this.isEntangled = true;
    if (isObject(schema.properties)) {
      result.properties = rewrite(schema.properties, (member, key) => {
        this.schemas.get(key as string)?.push(member);
        return this.schemas.has(key as string) ? undefined : member;
      });
    }
    if (Array.isArray(schema.required)) {
      for (const key of schema.required) if (this.schemas.has(key)) this.required.add(key);
      result.required = schema.required.filter((key) => !this.schemas.has(key));
      if ((result.required as string[]).length === 0) delete result.required;
    }
    if (typeof $ref === 'string') {
      const target = resolvePointer(this.outline.jsonSchema, $ref);
      if (target === undefined) this.isEntangled = true;
      result.allOf = [...((result.allOf as unknown[]) ?? []), target ?? true];
    }
    for (const keyword of ['allOf', 'anyOf', 'oneOf']) {
      const parts = result[keyword];
      if (Array.isArray(parts)) result[keyword] = parts.map((part) => this.hide(part, removed));
    }
    return result;
  }
}

function leaves(value: unknown): string[] {
  if (Array.isArray(value) || isPlainObject(value)) return Object.values(value).flatMap(leaves);
  return ['string', 'number', 'boolean', 'bigint'].includes(typeof value) ? [String(value)] : [];
}

/** A very short value, such as 7, counts only as a word of its own: nearly any message holds it somewhere. */
function quotes(message: string, text: string): boolean {
  const [haystack, needle] = [message.toLowerCase(), text.toLowerCase()];
  if (!/^[a-z\d]{1,2}$/.test(needle)) return needle.trim() !== '' && haystack.includes(needle);
  return haystack.split(/^\d+$/.test(needle) ? /\D+/ : /[^a-z\d]+/).includes(needle);
}
