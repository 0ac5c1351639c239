import { serializationOf } from '../../decorators/exposure';
import { DefinitionError } from '../../errors';
import { frozenCopy } from '../../json/frozen-copy';
import { schemaOfResult } from '../../schema';
import type { InputSchema } from '../../schema';
import { toJsonValue } from '../results/to-json-value';

/**
 * The schema of a tool's `returns`. Most programs never ask for it, so it is made on first use, which throws a
 * `DefinitionError` for its mistakes.
 */
export function scanReturns(
  source: unknown,
  { where, toolkit, method }: { where: string; toolkit: object; method: string | symbol },
): InputSchema {
  let made: InputSchema | undefined;
  const schema = (): InputSchema => {
    if (made) return made;
    const mistakes: string[] = [];
    const site = { where: `${where}, returns`, serialization: serializationOf(toolkit, method) };
    const { jsonSchema, check } = schemaOfResult(source, site, (mistake) => mistakes.push(mistake));
    if (mistakes.length > 0) throw new DefinitionError(mistakes);
    return (made = { jsonSchema: frozenCopy(jsonSchema), check });
  };
  return {
    get jsonSchema() {
      return schema().jsonSchema;
    },
    check: (value, options) =>
      schema().check(toJsonValue(value, undefined, { ...serializationOf(toolkit, method), type: undefined }), options),
  };
}
