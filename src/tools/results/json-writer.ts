import { types } from 'node:util';
import { isPromise } from '../../async/promises';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import type { JsonObject } from '../../json/json-value';
import { isPlainObject, setOwn } from '../../json/plain-json';
import { Command } from '../../runtime/command';
import { ToolResult } from '../../runtime/tool-result';
import { isObservable } from './await-result';
import { markBackReferences } from './back-references';
import { shownFields } from './shown-fields';
import type { Members } from './shown-fields';

/** One place in the output. */
export interface Slot {
  holder: JsonObject | unknown[];
  key: string | number;
  depth: number;
}

/** A getter that makes a new object each time can go on for ever. */
const MAX_DEPTH = 100_000;

/** The value as a whole cannot be written, whichever part of it is at fault. */
export class Unwritable extends Error {}

/**
 * Writes one value as plain JSON data that keeps its meaning and hides what its classes hide. Each object is read
 * once, and from a list of work, since a graph of entities may be deeper than the stack.
 */
export class JsonWriter {
  protected readonly top: [unknown] = [undefined];
  private readonly work: (() => void)[] = [];
  private readonly written = new Map<Class | undefined, Map<object, object>>();
  private hasRepeats = false;
  private receivedObjects?: Set<unknown>;

  /** @param received The call's arguments. Their `@Transform`s have run on the way in, and must not run again. */
  constructor(
    private readonly options: Serialization = {},
    private readonly received?: object,
  ) {}

  start(value: unknown): void {
    this.write({ holder: this.top, key: 0, depth: 0 }, () => value, this.options.type);
  }

  finish(): unknown {
    if (this.hasRepeats) markBackReferences(this.top[0]);
    return this.top[0];
  }

  /** Fills a place, and all within it. */
  protected write(slot: Slot, read: () => unknown, declared?: Class): void {
    this.fill(slot, { read, typeOf: () => declared }, slot.key);
    while (this.work.length > 0) this.work.pop()!();
  }

  /** What stands in a place whose value could not be read. */
  protected failed(error: unknown, _slot: Slot): unknown {
    throw error;
  }

  /** What stands for an instance that is not simply data, or `undefined` to have it written as usual. */
  protected standIn(_value: object, _slot: Slot, _declared: Class | undefined): unknown {
    return undefined;
  }

  private fill<Key>(slot: Slot, members: Omit<Members<Key>, 'keys'>, member: Key): void {
    let json: unknown;
    try {
      const value = members.read(member);
      json = this.convert(value, typeof value === 'object' ? members.typeOf?.(member) : undefined, slot);
    } catch (error) {
      json = this.failed(error, slot);
    }
    const { holder, key } = slot;
    if (Array.isArray(holder)) holder[key as number] = holder === this.top ? json : (json ?? null);
    else if (json !== undefined) setOwn(holder, key as string, json);
    else if (Object.hasOwn(holder, key)) delete holder[key];
  }

  private convert(value: unknown, declared: Class | undefined, slot: Slot): unknown {
    if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
    if (typeof value === 'bigint') return value.toString();
    if (typeof value === 'function' || typeof value === 'symbol') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (slot.depth > MAX_DEPTH) throw new Unwritable('it is nested without end.');

    let known = this.written.get(declared);
    if (!known) this.written.set(declared, (known = new Map()));
    if (known.has(value)) {
      this.hasRepeats = true;
      return known.get(value);
    }
    const json = this.convertObject(value, declared, slot);
    if (typeof json === 'object' && json !== null) known.set(value, json);
    return json;
  }

  private convertObject(value: object, declared: Class | undefined, slot: Slot): unknown {
    const isPlain = isPlainObject(value) && !isPromise(value) && !isObservable(value);
    const standIn = isPlain || Array.isArray(value) ? undefined : this.standIn(value, slot, declared);
    if (standIn !== undefined) return standIn;
    const { toJSON } = value as { toJSON?: unknown };
    const shown: unknown = typeof toJSON === 'function' ? toJSON.call(value) : value;
    if (shown !== value) {
      return isPlainObject(shown) ? this.fields(value, shown, declared, slot) : this.convert(shown, declared, slot);
    }

    if (isPlain) return this.fields(value, value as JsonObject, declared, slot);
    if (Array.isArray(value)) return this.items(value, declared, slot);
    if (types.isSet(value) || types.isTypedArray(value)) return this.items([...value], declared, slot);
    if (types.isMap(value)) {
      if (![...value.keys()].every((key) => typeof key === 'string')) return this.items([...value], declared, slot);
      const read = (key: unknown): unknown => value.get(key) ?? null;
      return this.later({}, slot, { keys: value.keys() as Iterable<string>, read, typeOf: () => declared });
    }
    if (types.isNativeError(value)) return { name: value.name, message: value.message };
    if (types.isRegExp(value)) return String(value);
    if (types.isBoxedPrimitive(value)) return this.convert(value.valueOf(), undefined, slot);
    if (value instanceof ToolResult) return this.convert(value.content, declared, slot);
    if (value instanceof Command) throw new Unwritable('it holds a Command. Return one Command by itself.');
    if (/Headers|URLSearchParams/.test(Object.prototype.toString.call(value))) return [...(value as Headers)];
    const opaque = whyOpaque(value);
    if (opaque) throw new Error(`it holds ${opaque}`);
    return this.fields(value, value as JsonObject, declared, slot);
  }

  private items(list: unknown[], declared: Class | undefined, slot: Slot): object {
    return this.later([], slot, { keys: list.keys(), read: (index) => list[index], typeOf: () => declared });
  }

  private fields(owner: object, source: JsonObject, declared: Class | undefined, slot: Slot): object {
    const hasComeIn = (): boolean => this.wasReceived(owner);
    return this.later({}, slot, shownFields({ owner, source, declared, options: this.options, hasComeIn }));
  }

  private later<Key extends Slot['key']>(holder: Slot['holder'], { depth }: Slot, members: Members<Key>): object {
    this.work.push(() => {
      for (const key of members.keys) {
        this.fill({ holder, key: members.nameOf?.(key) ?? key, depth: depth + 1 }, members, key);
      }
    });
    return holder;
  }

  private wasReceived(value: object): boolean {
    if (!this.receivedObjects) {
      const objects = (this.receivedObjects = new Set<unknown>([this.received]));
      for (const item of objects) {
        if (typeof item !== 'object' || item === null) continue;
        for (const key of Reflect.ownKeys(item)) objects.add(Reflect.get(item, key));
      }
    }
    return this.receivedObjects.has(value);
  }
}

/** Objects whose fields say nothing of what they stand for. Written as `{}`, they would pass for a result. */
function whyOpaque(value: object): string | undefined {
  if (isPromise(value)) return 'a promise. Await it first.';
  if (isObservable(value)) return 'an Observable. Wrap it in firstValueFrom.';
  if (Symbol.asyncIterator in value || (Symbol.iterator in value && 'next' in value)) {
    return 'a stream or an iterator. Collect it into an array first.';
  }
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind !== 'Object' && Object.keys(value).length === 0 ? `a ${kind}. Read its data first.` : undefined;
}
