import { types } from 'node:util';
import { isPromise } from '../../async/promises';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import { ToolException } from '../../errors';
import { awaitResult, isObservable } from './await-result';
import { JsonWriter, Unwritable } from './json-writer';
import type { Slot } from './json-writer';

/** Enough for an id or a digest. */
const MAX_SHOWN_BYTES = 64;

/** The call that a result came from. */
export interface ResultOrigin {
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

/** Writes a result for the model: it waits for the promises within, and puts a note for a part that fails. */
export class ResultWriter extends JsonWriter {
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
    // `Promise.allSettled` puts errors into a result that no policy has let through.
    if (slot.key === 'reason' && Object(slot.holder).status === 'rejected' && types.isNativeError(value)) {
      return value instanceof ToolException ? undefined : { name: value.name };
    }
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
