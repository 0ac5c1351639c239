import { isAiSdkModel } from './ai-sdk/language-model';
import type { AiSdkModel } from './ai-sdk/language-model';
import type { ChatModel } from './chat-model';
import { checkModelOptions, refuseOptions } from './model-options';
import type { ChatModelOptions } from './model-options';
import { openAIModel } from './openai/openai-model';
import { settledModel } from './settled-model';
import { MissingKeyError, resolveKey, resolveTarget } from './target';

// Loaded only for the models that need them, so they do not delay the start.
const aiSdk = (): typeof import('./ai-sdk/ai-sdk-model') => require('./ai-sdk/ai-sdk-model');
const anthropic = (): typeof import('./ai-sdk/anthropic') => require('./ai-sdk/anthropic');

let areKeysDeferred = false;

/** For the command line, which loads a user's agent to show its tools: a missing key then fails the first request. */
export function deferMissingKeys(): void {
  areKeysDeferred = true;
}

/**
 * A provider's model, with options.
 *
 * @param spec A model of the AI SDK, or `provider:model`. The providers are `openai`, `azure`, `deepseek`, `qwen`,
 * `gemini`, `anthropic`, `groq`, `mistral`, `openrouter`, `ollama`, and `compatible` for any other server that speaks
 * OpenAI's protocol, given its `baseURL`.
 * @example initChatModel('ollama:qwen3:8b', { temperature: 0 })
 */
export function initChatModel(spec: string | AiSdkModel, options: ChatModelOptions = {}): Required<ChatModel> {
  checkModelOptions(options);
  if (isAiSdkModel(spec)) {
    const advice = "an AI SDK model. Give it to the model's own package, or use providerOptions";
    refuseOptions(options, ['apiKey', 'baseURL', 'fetch', 'client', 'api', 'params'], advice);
    const { aiSdkModel, aiSdkTarget } = aiSdk();
    return settledModel(aiSdkModel(() => spec, aiSdkTarget(spec, { ...options })));
  }

  const target = resolveTarget(spec, { ...options });
  const isNative = target.api === 'messages';
  if (!isNative) refuseOptions(options, ['providerOptions'], "OpenAI's protocol. Use params");
  const modelFor = isNative ? anthropic().anthropicModel : openAIModel;
  try {
    return settledModel(modelFor(target, resolveKey(target)));
  } catch (error) {
    if (!areKeysDeferred || !(error instanceof MissingKeyError)) throw error;
    return settledModel({ ...modelFor(target, undefined), generate: () => Promise.reject(error) });
  }
}
