import { textOf } from '../../messages/content';
import type { AssistantMessage, Content, ContentPart, Message, ToolCall, ToolMessage } from '../../messages/message';
import { keptIds, ownData, resultId, wireCall } from '../call-identity';
import { inlineData, isPdf, mediaAfterResults, partFor } from '../media';
import type { MediaPart } from '../media';
import { withTexts } from '../reasoning-spans';
import { inTurns } from '../role-order';
import type { ModelTarget } from '../target';
import type { LanguageModel, PromptMessage } from './language-model';
import type { Slot } from './part-reader';

/** The providers whose tool results may hold media. Others would write the bytes as text. */
const MEDIA_IN_RESULTS = /anthropic|google|bedrock|\.responses$/i;
const NOTHING = '(empty)';

/** The messages as an AI SDK model takes them. */
export async function promptFor(
  given: readonly Message[],
  model: LanguageModel,
  target: ModelTarget,
): Promise<PromptMessage[]> {
  const fetched = Object.entries((await model.supportedUrls) ?? {});
  const takes = (part: MediaPart): boolean => {
    if (part.type === 'file' && !isPdf(part) && !/gemini/i.test(model.modelId)) return false;
    if (part.url.startsWith('data:')) return inlineData(part.url) !== undefined;
    const type = mediaTypeOf(part);
    const isFetched = ([types, urls]: [string, RegExp[]]): boolean =>
      type.startsWith(types.replace(/\*.*/, '')) && urls.some((pattern) => pattern.test(part.url));
    return URL.canParse(part.url) && fetched.some(isFetched);
  };
  const partsOf = (content: Content): ContentPart[] => {
    const parts = typeof content === 'string' ? [textPart(content)] : content.map((part) => partFor(part, takes));
    const said = parts.flatMap((part): ContentPart[] =>
      part.type !== 'text' ? [part] : part.text.trim() ? [textPart(part.text)] : [],
    );
    return said.length > 0 ? said : [textPart(NOTHING)];
  };
  const isV3 = model.specificationVersion === 'v3';

  let messages = MEDIA_IN_RESULTS.test(model.provider) ? given : mediaAfterResults(given, takes);
  if (target.preset.strictTurns) messages = inTurns(messages);
  const prompt: PromptMessage[] = [];
  let kept: Set<string> | undefined;
  for (const message of messages) {
    const last = prompt.at(-1);
    if (message.role === 'assistant') {
      kept = keptIds(message, target);
      const content = replyParts(message, target);
      if (content.length > 0) prompt.push({ role: 'assistant', content });
    } else if (message.role === 'tool') {
      const id = resultId(message, kept, target);
      const result = { ...callNames(message, id, target), output: outputOf(message, partsOf(message.content), isV3) };
      // Gemini wants the results of one reply in one message.
      if (last?.role === 'tool') (last.content as object[]).push(result);
      else prompt.push({ role: 'tool', content: [result] });
    } else if (message.role === 'system' && (!last || last.role === 'system')) {
      if (message.content.trim()) prompt.push({ role: 'system', content: message.content.toWellFormed() });
    } else prompt.push({ role: 'user', content: partsOf(message.content).map((part) => userPart(part, isV3)) });
  }
  return prompt;
}

/** An earlier reply in its parts. Its text and calls come from the message, which may have changed since. */
export function replyParts(message: AssistantMessage, target: ModelTarget): object[] {
  const slots = withTexts((ownData(message, target)?.slots ?? []) as Slot[], message.reasoning) as Slot[];
  const calls = [...(message.toolCalls ?? [])];
  const lastText = slots.findLast(({ type }) => type === 'text');
  let unsaid = message.content;

  const fill = (slot: Slot): object | undefined => {
    const { type, options: providerOptions, text = '' } = slot;
    if (type === 'reasoning') return { type, text, providerOptions };
    if (type === 'compaction') return { type: 'text', text, providerOptions };
    if (type === 'custom') return { type, kind: slot.kind, providerOptions };
    if (type === 'call') return calls.length > 0 ? callPart(calls.shift()!, target) : undefined;
    if (type !== 'text') return serverPart(slot, message);
    const said = slot === lastText ? unsaid : unsaid.slice(0, slot.length ?? 0);
    unsaid = unsaid.slice(said.length);
    // Claude refuses a blank text, even its own.
    return said.trim() ? { ...textPart(said), providerOptions } : undefined;
  };

  const parts = slots.flatMap((slot) => fill(slot) ?? []);
  if (unsaid.trim()) parts.push(textPart(unsaid));
  parts.push(...calls.map((call) => callPart(call, target)));
  // Reasoning that led to nothing is refused.
  return parts.every((part) => (part as Slot).type === 'reasoning') ? [] : parts;
}

function callPart(call: ToolCall, target: ModelTarget): object {
  const { id, name, arguments: text } = wireCall(call, target);
  const providerOptions = ownData(call, target)?.options;
  return { type: 'tool-call', toolCallId: id, toolName: name, input: JSON.parse(text), providerOptions };
}

function callNames({ name }: ToolMessage, toolCallId: string, target: ModelTarget): object {
  return { type: 'tool-result', toolCallId, toolName: wireCall({ id: '', name, args: {} }, target).name };
}

function serverPart({ type, id, options }: Slot, { serverToolCalls }: AssistantMessage): object | undefined {
  const call = serverToolCalls?.find((candidate) => candidate.id === id);
  if (!call) return undefined;
  const { input, result, isError } = call.details;
  const names = { toolCallId: id, toolName: call.type, providerOptions: options };
  if (type === 'server-call') return { type: 'tool-call', ...names, input, providerExecuted: true };
  return { type: 'tool-result', ...names, output: { type: isError ? 'error-json' : 'json', value: result } };
}

function outputOf({ status }: ToolMessage, parts: ContentPart[], isV3: boolean): object {
  if (parts.every(({ type }) => type === 'text')) {
    return { type: status === 'error' ? 'error-text' : 'text', value: textOf(parts) };
  }
  const value = parts.map((part) => {
    if (part.type === 'text' || !isV3) return userPart(part, false);
    const data = inlineData(part.url)?.base64;
    return {
      ...describe(part),
      type: `${part.type}-${data ? 'data' : 'url'}`,
      ...(data ? { data } : { url: part.url }),
    };
  });
  return { type: 'content', value };
}

function userPart(part: ContentPart, isV3: boolean): object {
  if (part.type === 'text') return part;
  const data = inlineData(part.url)?.base64;
  if (data !== undefined) return { ...describe(part), data: isV3 ? data : { type: 'data', data } };
  const url = new URL(part.url);
  return { ...describe(part), data: isV3 ? url : { type: 'url', url } };
}

function describe(part: MediaPart): object {
  return {
    type: 'file',
    mediaType: mediaTypeOf(part),
    filename: part.type === 'file' ? part.filename?.toWellFormed() : undefined,
  };
}

function mediaTypeOf(part: MediaPart): string {
  return part.type === 'file' ? part.mediaType : (inlineData(part.url)?.mediaType ?? 'image/*');
}

function textPart(text: string): ContentPart {
  return { type: 'text', text: text.toWellFormed() };
}
