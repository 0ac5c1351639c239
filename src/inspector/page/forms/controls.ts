import type { Problem } from '../../../index';
import { formatPath } from '../../../schema/problems';
import type { Path } from '../../../schema/problems';
import { defaultEntry } from './entry-of';
import type { Entry } from './entry-of';
import { shapeOf } from './shapes';
import type { Schema, Shape } from './shapes';

/**
 * A schema and an entry, put together. The form is drawn from this and sent from this, and from nothing else,
 * so the two cannot differ.
 */
export interface Control {
  shape: Shape;
  path: Path;
  isRequired: boolean;
  /** `null` if the value is left out. */
  entry: Entry | null;
  /** The fields of a group, the items of a list, or the chosen branch of a union. */
  parts: Control[];
}

interface Place {
  root: Schema;
  path: Path;
  isRequired: boolean;
  /** How many controls round it have opened by themselves. A recursive schema would open them without end. */
  unasked: number;
}

const MAX_UNASKED = 4;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

export function formOf(schema: Schema, root: Schema, entry: Entry | null): Control {
  return controlOf(shapeOf(schema, root), entry, { root, path: undefined, isRequired: true, unasked: 0 });
}

function controlOf(declared: Shape, given: Entry | null, place: Place): Control {
  const { root, path, isRequired } = place;
  const { schema } = declared;
  const shape: Shape = given?.kind === 'json' ? { kind: 'json', schema } : declared;
  // The schema may have changed since the entry was made.
  const kept = given && suits(given, shape) ? given : null;
  // A union starts on its first branch only if that sends nothing until it is filled in.
  const opensItself =
    shape.kind === 'union'
      ? !opened(shape.branches[0])
      : isRequired && (!isContainer(shape) || place.unasked < MAX_UNASKED);
  const entry = kept ?? (opensItself ? opened(shape) : null);
  const unasked = kept ? 0 : place.unasked + 1;
  const member = (key: string | number, part: Schema | undefined, inner: Entry | null, isNeeded: boolean): Control =>
    controlOf(shapeOf(part, root), inner, { root, path: { parent: path, key }, isRequired: isNeeded, unasked });

  let parts: Control[] = [];
  if (entry?.kind === 'list') parts = entry.items.map((item, index) => member(index, schema.items, item, true));
  else if (entry?.kind === 'union' && shape.kind === 'union') {
    // A branch that was chosen is there, if it can be without more being typed.
    parts = [
      controlOf(shape.branches[entry.branch], entry.inner, {
        ...place,
        isRequired: isRequired || kept !== null,
        unasked,
      }),
    ];
  } else if (entry?.kind === 'group') {
    const [properties, fields] = [
      new Map(Object.entries(schema.properties ?? {})),
      new Map(Object.entries(entry.fields)),
    ];
    const keys = new Set([
      ...properties.keys(),
      ...(schema.required ?? []),
      ...[...fields.keys()].filter((key) => fields.get(key)?.kind === 'json'),
    ]);
    parts = [...keys].map((key) => {
      const part = properties.get(key);
      return member(
        key,
        part,
        fields.has(key) ? fields.get(key)! : defaultEntry(part, root),
        schema.required?.includes(key) === true,
      );
    });
  }
  return { shape, path, isRequired, entry, parts };
}

export function isContainer({ kind }: Shape): boolean {
  return kind === 'list' || kind === 'group';
}

function suits(entry: Entry, shape: Shape): boolean {
  if (entry.kind === 'choice') return shape.kind === 'choice' && shape.options.includes(entry.text);
  return entry.kind === 'union'
    ? shape.kind === 'union' && entry.branch < shape.branches.length
    : entry.kind === shape.kind;
}

/** The entry of a control that is there, but has not been touched. */
export function opened(shape: Shape): Entry | null {
  if (shape.kind === 'group') return { kind: 'group', fields: {} };
  if (shape.kind === 'list') return { kind: 'list', items: Array(Math.min(shape.schema.minItems ?? 0, 5)).fill(null) };
  if (shape.kind === 'union') return { kind: 'union', branch: 0, inner: null };
  return shape.kind === 'choice' && shape.options.length === 1 ? { kind: 'choice', text: shape.options[0] } : null;
}

/** The JSON text of a control, or nothing if it is left out. Numbers keep their digits, for the server to judge. */
export function jsonOf({ entry, parts, path }: Control, problems: Problem[]): string | undefined {
  const refuse = (message: string, at = path): undefined => void problems.push({ path: formatPath(at), message });
  switch (entry?.kind) {
    case undefined:
      return undefined;
    case 'text':
      return JSON.stringify(entry.text);
    case 'choice':
      return entry.text;
    case 'number':
      return JSON_NUMBER.test(entry.text.trim()) ? entry.text.trim() : refuse('must be a number, such as 12 or -0.5');
    case 'json':
      try {
        JSON.parse(entry.text);
        return entry.text;
      } catch {
        return refuse('must be JSON, with a text in double quotes');
      }
    case 'union':
      return jsonOf(parts[0], problems);
    case 'list': {
      const items = parts.map((part) => {
        const known = problems.length;
        return (
          jsonOf(part, problems) ??
          (problems.length === known && refuse('is empty: fill it in, or remove it', part.path))
        );
      });
      return `[${items.join(',')}]`;
    }
    case 'group': {
      const fields = parts.map((part) => [JSON.stringify(part.path!.key), jsonOf(part, problems)]);
      return `{${fields.flatMap(([key, json]) => (json === undefined ? [] : `${key}:${json}`)).join(',')}}`;
    }
  }
}

/** The paths at which a control is drawn. */
export function pathsOf({ path, parts }: Control): string[] {
  return [...(path ? [formatPath(path)] : []), ...parts.flatMap(pathsOf)];
}
