import type { ErrorObject, ValidateFunction } from 'ajv';
import type { JsonSchema } from '../../messages/tool-definition';
import type { Findings, Path } from '../problems';
import { toRegExp } from './formats';
import { KEYWORD_TESTS } from './rule';
import { subschemas } from './subschemas';

const RARE_KEYWORDS = [
  ...['contains', 'dependencies', 'dependentRequired', 'dependentSchemas'],
  ...['unevaluatedItems', 'unevaluatedProperties', '$dynamicRef', '$recursiveRef'],
];

/** Whether a schema uses anything that a `Rule` does not cover. Loading ajv takes 40 ms, so only these pay for it. */
export function needsAjv(root: JsonSchema): boolean {
  const all = [...subschemas(root)].map(([schema]) => schema);
  const hasInnerBase = all.some((schema) => schema !== root && '$id' in schema);
  return all.some(
    (schema) =>
      RARE_KEYWORDS.some((keyword) => keyword in schema) ||
      (typeof schema.$ref === 'string' && (hasInnerBase || !/^#(\/|$)/.test(schema.$ref))),
  );
}

/** Each schema has an ajv of its own, so that two may share an `$id`, and a dropped one is collected. */
export function compileWithAjv(root: JsonSchema): ValidateFunction {
  const hasOldTuples = [...subschemas(root)].some(([schema]) => Array.isArray(schema.items) || schema.$recursiveRef);
  const Ajv: typeof import('ajv').default = hasOldTuples ? require('ajv/dist/2019') : require('ajv/dist/2020');
  const regExp = Object.assign((pattern: string) => toRegExp(pattern), { code: 'toRegExp' });
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false, ownProperties: true, code: { regExp } });
  // ajv's own are quadratic, inexact on decimals, or throw on a key named valueOf.
  for (const keyword of ['uniqueItems', 'multipleOf', 'enum', 'const', 'format']) {
    const compile = (limit: unknown): ((value: unknown) => boolean) =>
      (KEYWORD_TESTS[keyword](limit as never) as (value: unknown) => boolean) ?? (() => true);
    ajv.removeKeyword(keyword).addKeyword({ keyword, compile, errors: false });
  }
  return ajv.removeKeyword('id').compile({ ...root, $async: false });
}

/** Adds the fault at which ajv stopped, unless that place has been explained already. */
export function addAjvError(findings: Findings, error: ErrorObject): void {
  const keys = error.instancePath.split('/').slice(1);
  let path: Path;
  for (const key of keys) {
    path = { parent: path, key: /^\d+$/.test(key) ? Number(key) : key.replaceAll('~1', '/').replaceAll('~0', '~') };
  }
  const unknown: string | undefined = error.params.unevaluatedProperty;
  if (unknown !== undefined) path = { parent: path, key: unknown };
  if (findings.list.length > 0 && (findings.has(path) || !RARE_KEYWORDS.includes(error.keyword))) return;
  findings.add(path, () => (unknown === undefined ? `${error.message}` : 'there is no such property'));
}
