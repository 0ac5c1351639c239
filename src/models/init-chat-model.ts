import type { ChatModel } from './chat-model';
import { checkOptions } from './model-options';
import type { ChatModelOptions } from './model-options';
import { openAIModel } from './openai/openai-model';
import { settledModel } from './settled-model';
import { MissingKeyError, resolveKey, resolveTarget } from './target';

export type { ChatModelOptions } from './model-options';

let areKeysDeferred = false;

/** For the command line, which loads a user's agent to show its tools: a missing key then fails the first request. */
export function deferMissingKeys(): void {
  areKeysDeferred = true;
}

/**
 * A model of any provider that speaks OpenAI's protocol.
 *
 * @param spec `provider:model`. The providers are `openai`, `azure`, `deepseek`, `qwen`, `gemini`, `anthropic`, `groq`,
 * `mistral`, `openrouter`, `ollama`, and `compatible` for any other server, given its `baseURL`.
 * @example initChatModel('ollama:qwen3:8b', { temperature: 0 })
 */
export function initChatModel(spec: string, options: ChatModelOptions = {}): Required<ChatModel> {
  checkOptions(options);
  const target = resolveTarget(spec, { ...options });
  try {
    return settledModel(openAIModel(target, resolveKey(target)));
  } catch (error) {
    if (!areKeysDeferred || !(error instanceof MissingKeyError)) throw error;
    return settledModel({ ...openAIModel(target, undefined), generate: () => Promise.reject(error) });
  }
}
