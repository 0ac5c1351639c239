import { shapeOf } from './shapes';
import type { Schema, Shape } from './shapes';

/** What a person has put into a control. A value that its control cannot hold is kept as `json`. */
export type Entry =
  | { kind: 'text' | 'number' | 'json' | 'choice'; text: string }
  | { kind: 'list'; items: (Entry | null)[] }
  /** A field that is missing has not been touched, and one that is `null` is left out. */
  | { kind: 'group'; fields: Record<string, Entry | null> }
  | { kind: 'union'; branch: number; inner: Entry | null };

/** The entry that shows a value, all of it. */
export function entryOf(value: unknown, schema: Schema, root: Schema): Entry {
  return fitted(value, shapeOf(schema, root), root).entry;
}

/** A default is filled in, and so sent: in a plain JSON Schema it is only a hint, and the method would not get it. */
export function defaultEntry(schema: Schema | undefined, root: Schema): Entry | null {
  const shape = shapeOf(schema, root);
  if (!('default' in shape.schema)) return null;
  const { entry, misfits } = fitted(shape.schema.default, shape, root);
  return misfits < 1 ? entry : null;
}

/** `misfits` counts what is missing or has no control, so that a union can pick its nearest branch. */
function fitted(value: unknown, shape: Shape, root: Schema): { entry: Entry; misfits: number } {
  const { schema } = shape;
  const text = JSON.stringify(value);
  const sum = (parts: { misfits: number }[]): number => parts.reduce((total, { misfits }) => total + misfits, 0);

  if (shape.kind === 'text' && typeof value === 'string') return { entry: { kind: 'text', text: value }, misfits: 0 };
  if (
    (shape.kind === 'number' && typeof value === 'number') ||
    (shape.kind === 'choice' && shape.options.includes(text))
  ) {
    return { entry: { kind: shape.kind, text }, misfits: 0 };
  }
  if (shape.kind === 'list' && Array.isArray(value)) {
    const items = value.map((item) => fitted(item, shapeOf(schema.items, root), root));
    return { entry: { kind: 'list', items: items.map(({ entry }) => entry) }, misfits: sum(items) };
  }
  if (shape.kind === 'group' && text.startsWith('{')) {
    const properties = new Map(Object.entries(schema.properties ?? {}));
    const members = Object.entries(value as object).map(([key, member]) => ({
      key,
      ...fitted(member, shapeOf(properties.get(key), root), root),
    }));
    const strays = members.filter(({ key }) => !properties.has(key)).length;
    const missing = schema.required?.filter((key) => !Object.hasOwn(value as object, key)).length ?? 0;
    const fields = Object.fromEntries([
      ...[...properties.keys()].map((key) => [key, null]),
      ...members.map(({ key, entry }) => [key, entry]),
    ]);
    return { entry: { kind: 'group', fields }, misfits: sum(members) + strays + missing };
  }
  if (shape.kind === 'union') {
    let best = { branch: 0, entry: { kind: 'json', text } as Entry, misfits: Infinity };
    for (const [branch, inner] of shape.branches.entries()) {
      const tried = { branch, ...fitted(value, inner, root) };
      if (tried.misfits < best.misfits && (tried.entry.kind !== 'json' || inner.kind === 'json')) best = tried;
      if (best.misfits === 0) break;
    }
    if (best.misfits < Infinity)
      return { entry: { kind: 'union', branch: best.branch, inner: best.entry }, misfits: best.misfits };
  }
  const json = text.length > 60 ? JSON.stringify(value, null, 2) : text;
  return { entry: { kind: 'json', text: json }, misfits: shape.kind === 'json' ? 0 : 1 };
}
