import { setTimeout as sleep } from 'node:timers/promises';
import { wellFormed } from '../../json/well-formed';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { ChatModel, ModelReply, ModelRequest } from '../chat-model';
import { DEFAULT_IDLE_TIMEOUT_MS, LONGEST_RETRY_WAIT_MS, toModelError } from '../failure';
import type { ChatModelOptions } from '../model-options';
import { withOwnSignal } from '../own-signal';
import { presetFor, PRESETS } from '../presets';
import type { Preset } from '../presets';
import { rememberFrozen } from '../remember';
import { refusesOrder } from '../role-order';
import { sentSchemas } from '../sent-schemas';
import type { ModelTarget, Target } from '../target';
import { standingChoice, toToolChoice } from '../tool-choice';
import { attempt } from './attempt';
import { LACKS_BINDING, speaksAnthropic, withCaching, withLooseBinding } from './claude';
import type { AiSdkModel, CallOptions, LanguageModel } from './language-model';
import { PartReader } from './part-reader';
import { promptFor, replyParts } from './prompt';
import { likelyKeys } from './sdk-errors';
import { providerTools } from './server-tools';

/** How often a paused reply is continued. After that it counts as cut by a length limit. */
const MAX_PAUSES = 10;

export function aiSdkTarget({ provider, modelId }: AiSdkModel, options: ChatModelOptions): ModelTarget {
  const [family] = provider.split('.');
  const known: Preset | undefined =
    PRESETS[speaksAnthropic(provider) ? 'anthropic' : family === 'google' ? 'gemini' : family];
  const { maxTools, strictLimits } = known ?? {};
  const preset = presetFor(family, modelId, { keyVariables: [], maxTools, strictLimits });
  return { provider: family, model: modelId, preset, sender: `ai-sdk:${provider}`, options };
}

/** A model of the AI SDK, with toolwright's retries, time-out and errors round it. `load` is called on each request. */
export function aiSdkModel(load: () => AiSdkModel, given: ModelTarget & Partial<Target>): ChatModel {
  let target = given;
  const { maxRetries = 2, idleTimeoutMs = DEFAULT_IDLE_TIMEOUT_MS, ...options } = target.options;
  const isClaude = speaksAnthropic(target.sender.replace('ai-sdk:', ''));
  const family = isClaude ? 'anthropic' : target.provider;
  const schemas = sentSchemas(target);
  let loosensBinding = isClaude;

  const sentTool = rememberFrozen((definition: ToolDefinition) => {
    const { parameters, ...rest } = JSON.parse(wellFormed(JSON.stringify(schemas.tool(definition))));
    // Left out, `strict` would mean true on the Responses API.
    const strict = rest.strict || (target.sender.endsWith('.responses') ? false : undefined);
    return { type: 'function', ...rest, inputSchema: parameters, strict };
  });

  async function callFor(model: LanguageModel, request: ModelRequest): Promise<CallOptions> {
    const { tools = [], serverTools = [], outputSchema } = request;
    const over = schemas.strict?.overBudget(tools);
    const offered = tools.map((tool) => (over?.has(tool) ? { ...sentTool(tool), strict: undefined } : sentTool(tool)));
    offered.push(...providerTools(serverTools, family));
    // A format keeps Gemini from calling tools. Other packages hold one to their strict mode.
    const takesFormat =
      outputSchema?.type === 'object' && (family === 'google' ? offered.length === 0 : schemas.strict);
    const messages = outputSchema ? schemas.instruct(outputSchema, request.messages) : request.messages;
    const choice = request.toolChoice ?? toToolChoice(standingChoice(options.params?.tool_choice, messages));
    const toolChoice =
      typeof choice === 'object' ? { type: 'tool', toolName: choice.name } : choice && { type: choice };

    let call: CallOptions = {
      prompt: await promptFor(messages, model, target),
      ...(offered.length > 0 && { tools: offered, toolChoice }),
      ...(takesFormat && { responseFormat: { type: 'json', name: 'answer', schema: schemas.output(outputSchema) } }),
      temperature: options.temperature,
      maxOutputTokens: options.maxTokens,
      headers: options.headers,
      providerOptions: options.providerOptions,
    };
    if (isClaude) call = withCaching(call, model.provider);
    return loosensBinding ? withLooseBinding(call, model.modelId) : call;
  }

  async function exchange(request: ModelRequest, signal?: AbortSignal): Promise<ModelReply> {
    const model = load() as LanguageModel;
    const reader = new PartReader(target);
    const how = { reader, signal, onDelta: request.onDelta, idleTimeoutMs };

    for (let retries = 0, pauses = 0; ;) {
      const [wasInTurns, wasLoose] = [target.preset.strictTurns, loosensBinding];
      const call = await callFor(model, request);
      if (pauses > 0) call.prompt.push({ role: 'assistant', content: replyParts(reader.reply().message, target) });
      const { failure, hasBegun } = (await attempt(model, call, how)) ?? {};
      if (!failure) {
        if (reader.isPaused && pauses++ < MAX_PAUSES) continue;
        const reply = reader.reply();
        schemas.strict?.restoreAbsence(reply.message, request);
        return reply;
      }

      // What a chat template wants, and what an older package or host lacks, is learnt from the first refusal.
      if (!hasBegun && !wasInTurns && refusesOrder(failure)) {
        target = { ...target, preset: { ...target.preset, strictTurns: true } };
      } else if (!hasBegun && wasLoose && LACKS_BINDING.test(failure.detail)) {
        loosensBinding = false;
      } else {
        const error = toModelError(failure, target, ...(await likelyKeys(model)));
        const wait = failure.waitMs ?? Math.min(500 * 2 ** retries, 8000) * (1 - Math.random() / 4);
        if (hasBegun || !error.retryable || retries++ >= maxRetries || wait > LONGEST_RETRY_WAIT_MS) throw error;
        await sleep(wait, undefined, { signal });
      }
    }
  }

  const { provider, model, url, preset } = target;
  return {
    info: { provider, model, ...(url && { origin: url.origin }), maxTools: preset.maxTools },
    check({ serverTools = [], outputSchema }) {
      providerTools(serverTools, family);
      if (outputSchema) schemas.strict?.output(outputSchema);
    },
    warnings: schemas.strict?.warnings,
    generate: (request) => withOwnSignal(request, exchange),
  };
}
