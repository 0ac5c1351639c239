import { isFunction } from '../options/check-options';
import type { Rule } from '../options/check-options';
import { isAiSdkModel } from './ai-sdk/language-model';
import type { AiSdkModel } from './ai-sdk/language-model';
import type { ChatModel } from './chat-model';
import { initChatModel } from './init-chat-model';
import { asSettled, settledModel } from './settled-model';

const fallbacks = (): typeof import('./fallbacks') => require('./fallbacks');

type OneModel = string | ChatModel | AiSdkModel;

/**
 * A spec such as `'ollama:qwen3'`, a `ChatModel`, or a model of the AI SDK.
 * In a list, each stands in when those before it are unavailable.
 */
export type ModelOption = OneModel | readonly OneModel[];

const isOneModel = (value: unknown): boolean =>
  typeof value === 'string' || isFunction(Object(value).generate) || isAiSdkModel(value);

export const MODEL: Rule = [
  (value) => (Array.isArray(value) ? value.length > 0 && value.every(isOneModel) : isOneModel(value)),
  'a spec such as "ollama:qwen3", a ChatModel, an AI SDK model of specification v3 or v4, or a list of these',
];

/** What a model learns of its server lasts as long as the option does. */
const adapted = new WeakMap<AiSdkModel, ChatModel>();

/** The model that an option stands for, whose replies and deltas are settled. Its own result comes back as it is. */
export function toChatModel(option: ModelOption): ChatModel {
  if (typeof option === 'string') return initChatModel(option);
  if ('generate' in option) return settledModel(option);
  if (!isAiSdkModel(option)) return asSettled(fallbacks().withFallbacks(option.map(toChatModel)));
  if (!adapted.has(option)) adapted.set(option, initChatModel(option));
  return adapted.get(option)!;
}
