import { newCallId } from '../../messages/call-ids';
import type { AssistantMessage, Citation, ServerToolCall, ToolCall } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';
import { addUsage, NO_USAGE } from '../../messages/usage';
import { providerData, withIdKept } from '../call-identity';
import type { FinishReason, ModelDelta, ModelReply } from '../chat-model';
import { Failure } from '../failure';
import { finishAfter } from '../finish-reasons';
import { withSpans } from '../reasoning-spans';
import type { ReasoningBlock } from '../reasoning-spans';
import type { ModelTarget } from '../target';
import type { Part, ProviderOptions } from './language-model';
import { INVALID } from './sdk-errors';

/**
 * The place of one part in a reply. Parts must go back in their order, each with its metadata, where signatures
 * travel. `message.provider` keeps a list of these, with only what the message does not hold elsewhere.
 */
export interface Slot extends ReasoningBlock {
  type: 'text' | 'reasoning' | 'compaction' | 'call' | 'server-call' | 'server-result' | 'custom';
  /** How much of `message.content` is this part's. */
  length?: number;
  id?: string;
  kind?: string;
  options?: ProviderOptions;
}

const PAUSED = /^(pause_turn|compaction)$/;

/** Puts one reply together from the parts of one or more requests. */
export class PartReader {
  /** What has arrived and is not yet handed on. The caller empties it. */
  readonly deltas: ModelDelta[] = [];
  /** The provider stopped early, and goes on when it is sent the reply so far. */
  isPaused = false;
  /** How many characters the reply has. */
  size = 0;
  private readonly said = { text: '', reasoning: '' };
  private readonly slots: Slot[] = [];
  private readonly blocks = new Map<string, Slot>();
  private readonly calls: ToolCall[] = [];
  /** Calls whose arguments are still coming, by their id, with the id under which they are handed on. */
  private readonly unfinished = new Map<string, { id: string; name: string; isShown?: true }>();
  private readonly shownIds = new Set<string>();
  private readonly serverCalls = new Map<string, ServerToolCall>();
  private readonly citations = new Map<string | undefined, Citation>();
  private readonly names: Pick<ModelReply, 'id' | 'model'> = {};
  private usage = NO_USAGE;
  private finish?: FinishReason;

  constructor(private readonly target: ModelTarget) {}

  take(part: Part): void {
    switch (part.type) {
      case 'text':
      case 'reasoning':
        return this.say(this.open(part.type, part), part.text);
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        return this.takePiece(part);
      case 'tool-input-start':
        if (!part.providerExecuted) this.unfinished.set(part.id!, { id: this.freeId(part.id), name: part.toolName! });
        return;
      case 'tool-input-delta':
        return this.showArguments(part.id!, part.delta);
      case 'tool-call':
        return part.providerExecuted ? this.takeServerPart('server-call', part) : this.takeCall(part);
      case 'tool-result':
        return this.takeServerPart('server-result', part);
      case 'custom':
        this.open('custom', part).kind = part.kind;
        return;
      case 'source':
        return this.cite(part);
      case 'response-metadata':
        return void Object.assign(this.names, part.id && { id: part.id }, part.modelId && { model: part.modelId });
      case 'tool-approval-request':
        throw new Failure('refused', 'a hosted call waits for approval, which needs an openai: spec', INVALID);
      case 'finish':
        return this.takeFinish(part);
    }
  }

  reply(): ModelReply {
    const message: AssistantMessage = { role: 'assistant', content: this.said.text };
    // A call that a length limit cut short never came whole, but the model must be told of it.
    const cut = [...this.unfinished.values()].map(({ id, name }) => ({ id, name, args: {} }));
    const calls = [...this.calls, ...cut];
    if (calls.length > 0) message.toolCalls = calls;
    if (this.said.reasoning) message.reasoning = this.said.reasoning;
    if (this.serverCalls.size > 0) message.serverToolCalls = [...this.serverCalls.values()];
    if (this.citations.size > 0) message.citations = [...this.citations.values()];
    if (this.slots.some(({ type, options }) => options || (type !== 'text' && type !== 'call'))) {
      message.provider = providerData({ slots: withSpans(this.slots, this.said.reasoning) }, this.target);
    }
    return { message, usage: this.usage, finish: this.isPaused ? 'length' : this.finish!, ...this.names };
  }

  private open(type: Slot['type'], { providerMetadata: options }: Partial<Part> = {}): Slot {
    // Claude's summary of a long conversation comes as text, and is no part of the answer.
    const slot: Slot = { type: options?.anthropic?.type === 'compaction' ? 'compaction' : type };
    if (options) slot.options = options;
    this.slots.push(slot);
    return slot;
  }

  private takePiece(part: Part): void {
    const [type, stage] = part.type.split('-') as ['text' | 'reasoning', string];
    const key = `${type} ${part.id}`;
    const slot = (stage !== 'start' && this.blocks.get(key)) || this.open(type, part);
    this.blocks.set(key, slot);
    for (const [provider, fields] of Object.entries(part.providerMetadata ?? {})) {
      slot.options = { ...slot.options, [provider]: { ...slot.options?.[provider], ...fields } };
    }
    this.say(slot, part.delta);
  }

  private say(slot: Slot, piece = ''): void {
    if (!piece) return;
    this.size += piece.length;
    const text = slot.type === 'reasoning' && !slot.text && this.said.reasoning ? `\n\n${piece}` : piece;
    if (slot.type === 'text') slot.length = (slot.length ?? 0) + piece.length;
    else slot.text = (slot.text ?? '') + piece;
    if (slot.type !== 'text' && slot.type !== 'reasoning') return;
    this.said[slot.type] += text;
    this.deltas.push({ type: slot.type, text });
  }

  private freeId(written = ''): string {
    const id = written && !this.shownIds.has(written) ? written : newCallId();
    this.shownIds.add(id);
    return id;
  }

  private showArguments(written: string, text = ''): void {
    const call = this.unfinished.get(written);
    if (!call || !text) return;
    call.isShown = true;
    this.size += text.length;
    this.deltas.push({ type: 'arguments', id: call.id, name: call.name, text });
  }

  private takeCall({ toolCallId: written = '', toolName: name = '', input, providerMetadata: options }: Part): void {
    const begun = this.unfinished.get(written) ?? { id: this.freeId(written), name };
    this.unfinished.set(written, begun);
    if (!begun.isShown && typeof input === 'string') this.showArguments(written, input);
    this.unfinished.delete(written);
    const call = toToolCall({ id: begun.id, name, args: input });
    this.calls.push(
      options ? { ...call, provider: providerData({ options }, this.target) } : withIdKept(call, this.target),
    );
    this.open('call');
  }

  private takeServerPart(type: 'server-call' | 'server-result', part: Part): void {
    const { toolCallId: id = '', toolName = '', input, result, isError } = part;
    const call = this.serverCalls.get(id) ?? { id, type: toolName, details: {} };
    this.serverCalls.set(id, call);
    if (type === 'server-call') call.details.input = toToolCall({ name: toolName, args: input }).args;
    else Object.assign(call.details, { result }, isError && { isError });
    if (!this.slots.some((slot) => slot.type === type && slot.id === id)) this.open(type, part).id = id;
  }

  private cite({ url, title, filename }: Part): void {
    const source = url ? { type: 'url_citation', url } : { type: 'file_citation', ...(filename && { filename }) };
    this.citations.set(url ?? title, { ...source, ...(title && { title }) });
  }

  private takeFinish({ finishReason, usage }: Part): void {
    const { unified, raw = '' } = finishReason!;
    const { inputTokens: input, outputTokens: output } = usage ?? {};
    this.usage = addUsage(this.usage, {
      inputTokens: input?.total,
      outputTokens: output?.total,
      cachedTokens: input?.cacheRead,
      cacheWriteTokens: input?.cacheWrite,
      reasoningTokens: output?.reasoning,
    });
    this.finish = finishAfter(unified, finishAfter(raw, undefined));
    if (this.finish === 'stop' && this.unfinished.size > 0) throw new Failure('cut', 'a call never ended');
    this.isPaused = PAUSED.test(raw) && this.calls.length === 0;
  }
}
