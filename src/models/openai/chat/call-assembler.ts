import { isJson } from '../../../json/is-json';
import { newCallId } from '../../../messages/call-ids';
import type { ModelDelta } from '../../chat-model';

/** A call, or a piece of one, as providers write it. Any field may be absent, empty or null. */
export interface WireCall {
  index?: number | null;
  id?: string | number | null;
  function?: { name?: string | null; arguments?: unknown } | null;
  extra_content?: unknown;
}

export interface AssembledCall {
  id: string;
  name: string;
  args: string;
  extra?: unknown;
  /** The id under which its arguments were handed on, which no other call of the reply has. */
  shownId?: string;
}

interface OpenCall extends AssembledCall {
  /** Whether the name has come again since the last piece of the arguments. */
  announced?: boolean;
  /** How much of `args` has been handed on. */
  shown?: number;
}

/** Joins the pieces of streamed calls, in the order of their arrival. No provider's `index` or `id` is trusted alone. */
export class CallAssembler {
  private readonly byIndex = new Map<number | null | undefined, OpenCall>();
  private readonly byId = new Map<string, OpenCall>();
  private readonly shownIds = new Set<string>();

  /** @param calls The list that it fills. */
  constructor(private readonly calls: OpenCall[]) {}

  /** Takes a piece from a stream, and gives what it adds to the arguments of a call. */
  addPiece(wire: WireCall): ModelDelta | undefined {
    const piece = readCall(wire);
    if (!piece.id && !piece.name && !piece.args && !piece.extra) return undefined;
    let call = this.continuedBy(piece, wire.index);
    if (call && piece.name) call.announced = true;

    if (call?.announced && piece.args.trimStart().startsWith('{') && isWhole(call.args)) {
      // Under one id, the same arguments again are an echo, and `{}` was a placeholder. Otherwise it is another call.
      if (call.id && (call.args === piece.args || call.args === '{}')) call.args = '';
      else call = this.open({ ...piece, name: call.name });
    }
    call ??= this.open(piece);
    call.id ||= piece.id;
    call.name ||= piece.name;
    call.extra ??= piece.extra;
    if (call.args === '{}' && piece.args.startsWith('{')) call.args = '';
    call.args += piece.args;
    if (piece.args) call.announced = false;
    this.byIndex.set(wire.index, call);
    if (piece.id) this.byId.set(piece.id, call);
    return this.unshown(call, piece.args);
  }

  /** `{}` is held back, since it may be a placeholder. */
  private unshown(call: OpenCall, latest: string): ModelDelta | undefined {
    const { name, args, shown = 0 } = call;
    if (!name || args.length <= shown || args === '{}') return undefined;
    call.shownId ??= call.id && !this.shownIds.has(call.id) ? call.id : newCallId();
    this.shownIds.add(call.shownId);
    call.shown = args.length;
    // Slicing would copy all the arguments so far, on every piece.
    const text = args.length - shown === latest.length ? latest : args.slice(shown);
    return { type: 'arguments', id: call.shownId, name, text };
  }

  private continuedBy({ id, name, args }: AssembledCall, index: WireCall['index']): OpenCall | undefined {
    const latest = this.calls.at(-1);
    const call = typeof index === 'number' ? this.byIndex.get(index) : latest;
    if (!call) return id || name ? undefined : latest;
    if (id && call.id && id !== call.id) {
      if (name) return undefined;
      return this.byId.get(id) ?? (args ? call : undefined);
    }
    return name && call.name && name !== call.name ? undefined : call;
  }

  private open({ id, name }: AssembledCall): OpenCall {
    const call = { id, name, args: '' };
    this.calls.push(call);
    return call;
  }
}

export function readCall(wire: WireCall): AssembledCall {
  const args = wire.function?.arguments ?? '';
  return {
    id: String(wire.id ?? ''),
    name: wire.function?.name ?? '',
    args: typeof args === 'string' ? args : JSON.stringify(args),
    extra: wire.extra_content ?? undefined,
  };
}

function isWhole(args: string): boolean {
  return args.trimEnd().endsWith('}') && isJson(args);
}
