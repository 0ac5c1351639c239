import type { FinishReason, ModelDelta, ModelReply } from '../../chat-model';
import type { Target } from '../../target';
import { readUsage } from '../token-usage';
import type { WireUsage } from '../token-usage';
import { Failure, reportedFailure } from '../../failure';
import type { ReplyReader } from '../wire-format';
import { isRefusal, readOutput, reasoningOf, textOfItem } from './output-items';
import type { OutputItem } from './output-items';

interface WireResponse {
  status?: string;
  output?: OutputItem[];
  error?: unknown;
  incomplete_details?: { reason?: string };
  usage?: WireUsage;
}

interface WireEvent {
  type?: string;
  output_index?: number;
  summary_index?: number;
  delta?: string;
  item?: OutputItem;
  response?: WireResponse;
}

/** Reads a reply of the Responses API. Deltas are only shown; the reply is made of whole items. */
export class ResponsesReader implements ReplyReader {
  readonly deltas: ModelDelta[] = [];
  /** By `output_index`, since some gateways change an item's id with every event. */
  private readonly items = new Map<number, OutputItem>();
  private readonly unfinished = new Map<number, OutputItem>();
  private readonly shown = new Set<number | undefined>();
  /** A second call with the same id is not streamed, since it is about to get another. */
  private readonly callPlaces = new Map<string, number | undefined>();
  private reasoningPart?: string;
  private response?: WireResponse;

  constructor(private readonly target: Target) {}

  whole(response: WireResponse): void {
    if (!Array.isArray(response.output)) throw new TypeError('No output.');
    this.end(response);
  }

  event(event: WireEvent): boolean {
    const { output_index: index, item, response, delta = '' } = event;
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        this.shown.add(index);
        if (delta) this.deltas.push({ type: 'text', text: delta });
        return false;
      case 'response.reasoning_text.delta':
      case 'response.reasoning_summary_text.delta':
        this.shown.add(index);
        this.showReasoning(delta, `${index}/${event.summary_index}`);
        return false;
      case 'response.function_call_arguments.delta':
        this.showArguments(this.unfinished.get(index!), delta, index);
        return false;
      case 'response.output_item.added':
        this.unfinished.set(index ?? this.items.size, item!);
        return false;
      case 'response.output_item.done':
        this.takeItem(item!, index ?? this.items.size);
        return false;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        this.end({ ...response, status: response?.status ?? event.type.slice('response.'.length) });
        return true;
      case 'error':
        throw reportedFailure(event);
      default:
        return false;
    }
  }

  reply(): ModelReply {
    if (!this.response) throw new Failure('cut', 'the stream ended before the response did');
    const items = [...this.items].sort(([one], [other]) => one - other).map(([, item]) => item);
    const finish = finishOf(this.response, items);
    return { message: readOutput(items, this.target), usage: readUsage(this.response.usage), finish };
  }

  private end(response: WireResponse): void {
    const { status = 'completed', output } = response;
    if (response.error || status === 'failed') throw reportedFailure(response.error ?? 'the response failed');
    if (status !== 'completed' && status !== 'incomplete') throw new Failure('cut', `its status was "${status}"`);
    // The final response may list no output, or be the only place that does.
    if (this.items.size === 0 || this.unfinished.size > 0) {
      for (const [index, item] of (output ?? []).entries()) if (!this.items.has(index)) this.takeItem(item, index);
    }
    for (const [index, item] of this.unfinished) {
      if (status === 'completed') throw new Failure('cut', 'an item of the response never ended');
      if (item.type === 'function_call') this.items.set(index, item);
    }
    this.response = { ...response, output: undefined };
  }

  private takeItem(item: OutputItem, index: number): void {
    this.items.set(index, item);
    this.unfinished.delete(index);
    if (!this.shown.has(index) && typeof item.arguments === 'string') this.showArguments(item, item.arguments, index);
    if (this.shown.has(index) || this.shown.has(undefined)) return;
    if (item.type === 'reasoning') this.showReasoning(reasoningOf(item), String(index));
    const text = item.type === 'message' ? textOfItem(item) : '';
    if (text) this.deltas.push({ type: 'text', text });
  }

  private showArguments(item: OutputItem | undefined, text: string, index: number | undefined): void {
    if (item?.type !== 'function_call' || !item.call_id || !item.name || !text) return;
    if ((this.callPlaces.get(item.call_id) ?? index) !== index) return;
    this.callPlaces.set(item.call_id, index);
    this.shown.add(index);
    this.deltas.push({ type: 'arguments', id: item.call_id, name: item.name, text });
  }

  private showReasoning(text: string, part: string): void {
    if (!text) return;
    const starts = this.reasoningPart !== undefined && this.reasoningPart !== part;
    this.deltas.push({ type: 'reasoning', text: starts ? `\n\n${text}` : text });
    this.reasoningPart = part;
  }
}

function finishOf({ status, incomplete_details }: WireResponse, items: OutputItem[]): FinishReason {
  if (incomplete_details?.reason === 'content_filter' || items.some(isRefusal)) return 'refusal';
  const cutCall = items.some((item) => item.type === 'function_call' && item.status === 'incomplete');
  return status === 'incomplete' || cutCall ? 'length' : 'stop';
}
