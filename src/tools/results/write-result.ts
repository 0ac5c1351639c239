import { types } from 'node:util';
import { isPromise } from '../../async/promises';
import { serializationOf } from '../../decorators/exposure';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import { isPlainObject } from '../../json/plain-json';
import { awaitResult, isObservable } from './await-result';
import { JsonWriter, Unwritable } from './json-writer';
import type { Slot } from './json-writer';

/** Enough for an id or a digest. */
const MAX_SHOWN_BYTES = 64;
/** Most results are small and plain, and are then not copied. A circle ends at this size too. */
const MAX_PLAIN_SIZE = 500;

/** The call that a result came from. */
interface ResultOrigin {
  /** Its arguments. Their `@Transform`s have run on the way in, and must not run again. */
  received?: object;
  /** The toolkit and its method, whose `@SerializeOptions` apply. */
  instance?: object;
  method?: string | symbol;
  /** The application's, for what those leave open. */
  defaults?: Serialization;
  /** Its signal ends the Observables that the result holds. */
  call?: { readonly signal: AbortSignal };
}

/**
 * A method's result as plain JSON data for the model, or a promise of it if the result holds promises.
 * A part that cannot be written becomes a note. It throws, or rejects, only if the whole cannot.
 */
export function writeResult(value: unknown, origin: ResultOrigin = {}): unknown {
  const { instance, method, defaults } = origin;
  if (typeof value === 'string' || value === undefined) return value;
  const own = instance && method ? serializationOf(instance, method) : {};
  const options = defaults ? { ...defaults, keepsPlainObjects: !own.strategy, ...own } : own;
  if (Object.keys(options).length === 0 && isSmallJson(value)) return value;
  const writer = new ResultWriter(options, origin);
  writer.start(value);
  return writer.isWaiting ? writer.settle() : writer.finish();
}

function isSmallJson(value: unknown): boolean {
  try {
    return plainSize(value, 0) < MAX_PLAIN_SIZE;
  } catch {
    // The writer puts a note in the place of the getter that threw.
    return false;
  }
}

/** `size`, plus the number of values in one that is JSON as it stands. For any other, the limit or more. */
function plainSize(value: unknown, size: number): number {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
    return size + 1;
  if (size >= MAX_PLAIN_SIZE || !(Array.isArray(value) || isPlainObject(value))) return MAX_PLAIN_SIZE;
  if ('toJSON' in value || 'then' in value) return MAX_PLAIN_SIZE;
  size++;
  if (Array.isArray(value)) for (const item of value) size = plainSize(item, size);
  else for (const key in value) size = plainSize(value[key], size);
  return size;
}

class ResultWriter extends JsonWriter {
  private readonly awaited: Promise<() => void>[] = [];
  private hasWarned = false;
  private outcomes?: Map<object, Promise<unknown>>;

  constructor(
    options: Serialization,
    private readonly origin: ResultOrigin,
  ) {
    super(options, origin.received);
  }

  get isWaiting(): boolean {
    return this.awaited.length > 0;
  }

  async settle(): Promise<unknown> {
    // The list grows as the values that arrive turn out to hold more promises.
    for (const arrival of this.awaited) (await arrival)();
    return this.finish();
  }

  /** The error's text goes to the developer alone: no policy has let it through to the model. */
  protected override failed(error: unknown, { holder }: Slot): unknown {
    if (holder === this.top || error instanceof Unwritable) throw error;
    if (!this.hasWarned) process.emitWarning(`A part of a tool's result cannot be written: ${Object(error).message}`);
    this.hasWarned = true;
    return '[This value could not be read]';
  }

  protected override standIn(value: object, slot: Slot, declared: Class | undefined): unknown {
    if (types.isUint8Array(value) || types.isDataView(value)) {
      return describeBytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength));
    }
    if (types.isAnyArrayBuffer(value)) return describeBytes(Buffer.from(value));
    // A Subject that an object holds has no last value to wait for.
    if (!isPromise(value) && (!isObservable(value) || 'next' in value)) return undefined;

    // A query builder or an Observable does its work each time that it is awaited.
    const outcomes = (this.outcomes ??= new Map());
    if (!outcomes.has(value)) outcomes.set(value, awaitResult(value, this.origin.call));
    const arrival = outcomes.get(value).then(
      (given: unknown) => () => this.write(slot, () => given, declared),
      (error: unknown) => () =>
        this.write(slot, () => {
          throw error;
        }),
    );
    this.awaited.push(arrival);
    // It keeps the key's place in the order.
    return null;
  }
}

function describeBytes(bytes: Buffer): string {
  return bytes.length <= MAX_SHOWN_BYTES ? `0x${bytes.toString('hex')}` : `[${bytes.length} bytes, not shown]`;
}
