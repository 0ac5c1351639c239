import { types } from 'node:util';
import type { Class } from '../../decorators/value-options';
import { isPlainObject, setOwn } from '../../json/plain-json';
import { Command } from '../../runtime/command';
import { isPromise } from '../../async/promises';
import { ToolResult } from '../../runtime/tool-result';
import { exposureOf } from './exposure';

/**
 * Plain JSON data that keeps a value's meaning and hides what its classes hide.
 * @param received The call's arguments. Their `@Transform`s have run on the way in, and must not run again.
 */
export function toJsonValue(value: unknown, received?: object): unknown {
  return new Converter(received).convert(value);
}

class Converter {
  private readonly ancestors: object[] = [];
  private receivedObjects?: Set<unknown>;

  constructor(private readonly received: object | undefined) {}

  /** @param declared The class that a `@Type` gives to the property, whose rules hold for a plain value too. */
  convert(value: unknown, declared?: Class): unknown {
    if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
    if (typeof value === 'bigint') return value.toString();
    if (typeof value === 'function' || typeof value === 'symbol') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (this.ancestors.includes(value)) throw new Error('it is circular.');
    this.ancestors.push(value);
    const converted = this.convertObject(value, declared);
    this.ancestors.pop();
    return converted;
  }

  private convertObject(value: object, declared: Class | undefined): unknown {
    const isPlain = isPlainObject(value);
    const type = isPlain || Array.isArray(value) ? declared : (value.constructor as Class);
    const { toJSON } = value as { toJSON?: unknown };
    const shown: unknown = typeof toJSON === 'function' ? toJSON.call(value) : value;
    if (shown !== value) {
      return isPlainObject(shown) ? this.convertFields(shown, type, value) : this.convert(shown);
    }

    if (Array.isArray(value)) return Array.from(value, (item) => this.convert(item, declared) ?? null);
    if (isPlain) return this.convertFields(value, type);
    if (types.isMap(value)) {
      const entries = [...value].map(([key, item]) => [this.convert(key), this.convert(item, declared) ?? null]);
      return [...value.keys()].every((key) => typeof key === 'string') ? Object.fromEntries(entries) : entries;
    }
    if (types.isSet(value) || types.isTypedArray(value)) return this.convert([...value], declared);
    if (types.isNativeError(value)) return { name: value.name, message: value.message };
    if (types.isRegExp(value)) return String(value);
    if (types.isBoxedPrimitive(value)) return this.convert(value.valueOf());
    if (value instanceof ToolResult) return this.convert(value.content);
    if (/Headers|URLSearchParams/.test(Object.prototype.toString.call(value))) return [...(value as Headers)];
    const opaque = whyOpaque(value);
    if (opaque) throw new Error(`it holds ${opaque}`);
    return this.convertFields(value as Record<string, unknown>, type);
  }

  /** @param owner The value whose `toJSON` gave the fields. That has the last word, except on what its class hides. */
  private convertFields(source: Record<string, unknown>, type: Class | undefined, owner?: object): object {
    const isFinal = owner !== undefined;
    const exposure = type && exposureOf(type);
    const fields: Record<string, unknown> = {};
    if (!exposure) {
      for (const key of Object.keys(source)) setOwn(fields, key, this.convert(source[key]));
      return fields;
    }
    for (const key of new Set([...Object.keys(source), ...(isFinal ? [] : exposure.exposed)])) {
      if (key in (owner ?? source) && exposure.hides(key)) continue;
      const value = isFinal ? source[key] : exposure.transform(source, key, () => this.wasReceived(source));
      setOwn(fields, isFinal ? key : exposure.nameOf(key), this.convert(value, exposure.typeOf(source, key)));
    }
    return fields;
  }

  private wasReceived(value: object): boolean {
    if (!this.receivedObjects) {
      this.receivedObjects = new Set([this.received]);
      for (const item of this.receivedObjects) {
        if (typeof item === 'object' && item) Object.values(item).forEach((child) => this.receivedObjects!.add(child));
      }
    }
    return this.receivedObjects.has(value);
  }
}

/** Objects whose fields say nothing of what they stand for. Written as `{}`, they would pass for a result. */
function whyOpaque(value: object): string | undefined {
  if (value instanceof Command) return 'a Command. Return one Command by itself.';
  if (isPromise(value)) return 'a promise. Await it first.';
  if (((Symbol as { observable?: symbol }).observable ?? '@@observable') in value) {
    return 'an Observable, whose work has not run. Wrap it in firstValueFrom.';
  }
  if (Symbol.asyncIterator in value || (Symbol.iterator in value && 'next' in value)) {
    return 'a stream or an iterator. Collect it into an array first.';
  }
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind !== 'Object' && Object.keys(value).length === 0 ? `a ${kind}. Read its data first.` : undefined;
}
