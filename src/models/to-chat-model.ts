import { isFunction } from '../options/check-options';
import type { Rule } from '../options/check-options';
import type { ChatModel } from './chat-model';
import { withFallbacks } from './fallbacks';
import { initChatModel } from './init-chat-model';
import { asSettled, settledModel } from './settled-model';

type OneModel = string | ChatModel;

/** A spec such as `'ollama:qwen3'` or a `ChatModel`. In a list, each stands in when those before it are unavailable. */
export type ModelOption = OneModel | readonly OneModel[];

const isOneModel = (value: unknown): boolean => typeof value === 'string' || isFunction(Object(value).generate);

export const MODEL: Rule = [
  (value) => (Array.isArray(value) ? value.length > 0 && value.every(isOneModel) : isOneModel(value)),
  'a spec such as "ollama:qwen3", a ChatModel, or a list of these',
];

/** The model that an option stands for, whose replies and deltas are settled. Its own result comes back as it is. */
export function toChatModel(option: ModelOption): ChatModel {
  if (typeof option === 'string') return initChatModel(option);
  if ('generate' in option) return settledModel(option);
  return asSettled(withFallbacks(option.map(toChatModel)));
}
