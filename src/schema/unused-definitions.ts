import { rewrite } from '../json/json-value';
import type { JsonSchema } from '../messages/tool-definition';
import { resolvePointer } from './structure/rule';
import { subschemas } from './structure/subschemas';

/** Definitions that nothing refers to cost tokens, and those of hidden keys would tell the model of them. */
export function withoutUnusedDefinitions({ $defs, definitions, ...rest }: JsonSchema): JsonSchema {
  const root = { $defs, definitions, ...rest };
  const used = new Set<unknown>([rest]);
  for (const start of used) {
    for (const [{ $ref }] of subschemas(start)) {
      if (typeof $ref !== 'string') continue;
      used.add(resolvePointer(root, $ref)).add(resolvePointer(root, $ref.split('/').slice(0, 3).join('/')));
    }
  }
  const keep = (group: unknown): object | undefined => {
    const kept = Object.entries(group ?? {}).filter(([, schema]) => used.has(schema));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  };
  return rewrite({ ...rest, $defs: keep($defs), definitions: keep(definitions) }, (value) => value) as JsonSchema;
}
