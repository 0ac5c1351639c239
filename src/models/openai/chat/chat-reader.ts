import type { AssistantMessage, Citation, ToolCall } from '../../../messages/message';
import { toToolCall } from '../../../messages/tool-call';
import { providerData } from '../../call-identity';
import { finishAfter } from '../../finish-reasons';
import type { Target } from '../../target';
import type { FinishReason, ModelDelta, ModelReply, ModelRequest } from '../../chat-model';
import { readCitation } from '../citations';
import type { WireCitation } from '../citations';
import { isJson } from '../../../json/is-json';
import { withSpans } from '../../reasoning-spans';
import type { ReasoningBlock } from '../../reasoning-spans';
import { readUsage } from '../token-usage';
import type { WireUsage } from '../token-usage';
import { Failure, reportedFailure } from '../../failure';
import type { ReplyReader } from '../wire-format';
import { CallAssembler, readCall } from './call-assembler';
import type { AssembledCall, WireCall } from './call-assembler';

/** What a chat reply keeps in `message.provider`. */
export type ChatData = {
  /** The field that `message.reasoning` came in, and goes back in. */
  reasoningField?: 'reasoning_content' | 'reasoning';
  /** How `message.reasoning` stood in the content, if it came there. */
  thoughts?: 'parts' | 'tags';
  reasoning_details?: ReasoningBlock[];
  extra_content?: { google?: { thought?: boolean; thought_signature?: string } };
};

type WireContent = string | { type: string; text?: string; thinking?: WireContent }[] | null;

interface WireMessage extends Omit<ChatData, 'reasoningField' | 'thoughts'> {
  content?: WireContent;
  refusal?: string;
  reasoning_content?: string;
  reasoning?: string;
  tool_calls?: WireCall[];
  annotations?: { type: string; url_citation?: Omit<WireCitation, 'type'> }[];
}

interface Choice {
  index?: number;
  message?: WireMessage;
  delta?: WireMessage;
  finish_reason?: string;
  native_finish_reason?: string;
  error?: unknown;
}

interface Completion {
  choices?: Choice[];
  usage?: WireUsage;
  x_groq?: { usage?: WireUsage; error?: string };
}

/** Reads a Chat Completions reply. A buffered one is read as a stream of one piece. */
export class ChatReader implements ReplyReader {
  readonly deltas: ModelDelta[] = [];
  private readonly said = { text: '', reasoning: '' };
  private readonly calls: AssembledCall[] = [];
  private assembler?: CallAssembler;
  private readonly data: ChatData = {};
  private citations?: Citation[];
  private usage?: WireUsage;
  private finish?: FinishReason;
  private refused = false;

  constructor(
    private readonly target: Target,
    private readonly request: ModelRequest,
  ) {}

  whole(completion: Completion): void {
    const [choice] = completion.choices ?? [];
    if (!choice?.message && !choice?.error && !choice?.finish_reason) throw new TypeError('No message.');
    this.finish = 'stop';
    for (const call of choice.message?.tool_calls ?? []) this.calls.push(readCall(call));
    this.take(completion, choice, choice.message);
  }

  event(completion: Completion): boolean {
    const choice = completion.choices?.find(isFirst);
    this.take(completion, choice, choice?.delta);
    if (!choice?.delta?.tool_calls) return false;
    for (const piece of choice.delta.tool_calls) {
      const delta = (this.assembler ??= new CallAssembler(this.calls)).addPiece(piece);
      if (delta) this.deltas.push(delta);
    }
    return false;
  }

  reply(closed: boolean): ModelReply {
    const { calls } = this;
    const { text, reasoning } = this.said;
    if (!this.finish) {
      const whole = calls.length > 0 ? calls.every((call) => this.isSurelyWhole(call)) : text !== '';
      if (!closed || !whole) throw new Failure('cut', 'the stream ended with no finish reason');
    }
    const message: AssistantMessage = { role: 'assistant', content: text };
    if (calls.length > 0) message.toolCalls = calls.map((call) => this.toolCall(call));
    if (reasoning) message.reasoning = reasoning;
    if (this.citations) message.citations = this.citations;

    const { data } = this;
    if (data.reasoning_details) data.reasoning_details = withSpans(data.reasoning_details, reasoning);
    if (data.reasoning_details || (!reasoning && calls.length === 0)) delete data.reasoningField;
    // Models that think between calls need those thoughts back. Those before an answer are of no more use.
    if (calls.length > 0 && !reasoning && text.includes('</think>')) data.thoughts = 'tags';
    if (data.thoughts) delete data.reasoningField;
    if (Object.keys(data).length > 0) message.provider = providerData(data, this.target);
    return { message, usage: readUsage(this.usage), finish: this.refused ? 'refusal' : (this.finish ?? 'stop') };
  }

  private take({ usage, x_groq }: Completion, choice: Choice | undefined, message: WireMessage | undefined): void {
    this.usage = usage ?? x_groq?.usage ?? this.usage;
    if (message) this.takeMessage(message);
    const error = choice?.error ?? x_groq?.error;
    if (error) throw reportedFailure(error);
    // With nothing written, it was the request that filled the window.
    if (choice?.finish_reason === 'model_context_window_exceeded' && !this.hasSaid()) {
      throw reportedFailure(choice.finish_reason);
    }
    if (choice?.finish_reason) this.finish = finishAfter(choice.finish_reason, this.finish);
    // OpenRouter calls a cut reply "tool_calls", and tells the truth only here.
    if (choice?.native_finish_reason) this.finish = finishAfter(choice.native_finish_reason, this.finish);
  }

  private hasSaid(): boolean {
    return this.calls.length > 0 || this.said.text !== '';
  }

  private takeMessage(message: WireMessage): void {
    const field = message.reasoning_content || !message.reasoning ? 'reasoning_content' : 'reasoning';
    const reasoning = field === 'reasoning' ? message.reasoning : message.reasoning_content;
    if (typeof reasoning === 'string') {
      if (reasoning || !this.data.reasoningField) this.data.reasoningField = field;
      this.say('reasoning', reasoning);
    }
    this.say('text', message.content);
    if (message.refusal) {
      this.say('text', message.refusal);
      this.refused = true;
    }
    // Gemini marks the pieces that hold its thoughts, which are not sent back.
    const extra = message.extra_content;
    if (extra && (!extra.google?.thought || extra.google.thought_signature)) this.data.extra_content = extra;
    message.reasoning_details?.forEach((block) => this.takeBlock(block));
    message.annotations?.forEach(({ type, url_citation }) => {
      if (url_citation) (this.citations ??= []).push(readCitation({ ...url_citation, type }));
    });
  }

  private say(type: 'text' | 'reasoning', content: WireContent | undefined): void {
    if (!content) return;
    if (typeof content === 'string') {
      this.said[type] += content;
      this.deltas.push({ type, text: content });
      return;
    }
    for (const part of content) {
      if (part.type === 'thinking') this.data.thoughts = 'parts';
      this.say(part.type === 'thinking' ? 'reasoning' : type, part.thinking ?? part.text);
    }
  }

  /** A streamed block comes as fragments of text and then a signature, and must go back in one piece. */
  private takeBlock(block: ReasoningBlock): void {
    const blocks = (this.data.reasoning_details ??= []);
    const last = blocks.at(-1);
    const field = block.type === 'reasoning.text' ? 'text' : block.type === 'reasoning.summary' ? 'summary' : undefined;
    if (!field || !last || last.type !== block.type || last.index !== block.index || last.signature) {
      blocks.push(block);
      return;
    }
    const joined = `${last[field] ?? ''}${block[field] ?? ''}`;
    for (const key of ['signature', 'id', 'format']) if (block[key]) last[key] = block[key];
    last[field] = joined;
  }

  /** With no finish reason, empty arguments may be all that got through, unless the tool takes none. */
  private isSurelyWhole({ name, args }: AssembledCall): boolean {
    if (args.trim() !== '') return isJson(args);
    const properties = this.request.tools?.find((tool) => tool.name === name)?.parameters.properties;
    return Object.keys(properties ?? {}).length === 0;
  }

  private toolCall({ id, shownId, name, args, extra }: AssembledCall): ToolCall {
    const call = toToolCall({ id: shownId ?? id, name, args });
    if (extra) call.provider = providerData({ extra_content: extra }, this.target);
    return call;
  }
}

function isFirst(choice: Choice): boolean {
  return !choice.index;
}
