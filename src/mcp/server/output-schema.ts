import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import type { JsonObject } from '../../json/json-value';
import { serverSdk } from '../sdk';

/** The key under which a result that differs from `returns` is sent. */
export const UNCHECKED = '_unchecked';

/** These stay at the root, where clients and references look for them. None refuses an object with only that key. */
const AT_ROOT = /^(\$(schema|id|anchor|defs)|definitions|title|description|properties)$/;

const ALTERNATIVE = {
  type: 'object',
  required: [UNCHECKED],
  description: `The call succeeded, but its result has another form, and is in ${UNCHECKED}.`,
};

/**
 * `returns`, or else an unchecked result. The official client throws at a result that the schema does not allow, and
 * its caller would take a method that has run for one that has failed.
 */
export function outputSchemaOf(returns: object): JsonObject {
  const moved = JSON.stringify(returns, (key, value) => {
    // The client divides in binary, and would find that 19.99 is no multiple of 0.01.
    if (key === 'multipleOf' && typeof value === 'number' && !Number.isInteger(value)) return undefined;
    const first = key === '$ref' && typeof value === 'string' && /^#\/([^/]+)/.exec(value)?.[1];
    return first && !AT_ROOT.test(decodeURIComponent(first)) ? `#/anyOf/0${value.slice(1)}` : value;
  });
  const [root, declared]: JsonObject[] = [{}, {}];
  for (const [key, value] of Object.entries<JsonObject>(JSON.parse(moved))) {
    (AT_ROOT.test(key) || (key === 'type' && String(value) === 'object') ? root : declared)[key] = value;
  }
  // These two go by the properties that stand beside them.
  if (root.properties && ('additionalProperties' in declared || 'unevaluatedProperties' in declared)) {
    declared.properties = Object.fromEntries(Object.keys(root.properties).map((name) => [name, {}]));
  }
  return { ...root, anyOf: [declared, ALTERNATIVE] };
}

const validators = new WeakMap<object, StandardSchemaWithJSON>();

/** What the SDK's own validator has against the data. It reads some formats more strictly than zod or we do. */
export async function objectionTo(data: unknown, returns: object): Promise<string | undefined> {
  if (!validators.has(returns)) validators.set(returns, serverSdk().fromJsonSchema(outputSchemaOf(returns)));
  return (await validators.get(returns)!['~standard'].validate(data)).issues?.[0].message;
}
