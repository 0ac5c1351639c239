import { requireOptional } from '../../errors/require-optional';
import type { ChatModel } from '../chat-model';
import type { Target } from '../target';
import { aiSdkModel } from './ai-sdk-model';
import type { AiSdkModel } from './language-model';
import { inCamelCase } from './server-tools';

type Package = { createAnthropic(settings: object): (model: string) => AiSdkModel };

function requirePackage(): Package {
  // eslint-disable-next-line no-useless-catch -- Outside a `try`, bundlers fail on a package that is not installed.
  try {
    return require('@ai-sdk/anthropic');
  } catch (error) {
    throw error;
  }
}

/** Claude through Anthropic's own API. The package is loaded on the first request. */
export function anthropicModel(target: Target, apiKey: string | undefined): ChatModel {
  const { url, options } = target;
  // The package must know of these three, since other fields depend on them.
  const { thinking, cache_control: cacheControl, tool_choice: _choice, ...fields } = options.params ?? {};
  const anthropic = {
    ...(thinking ? { thinking: inCamelCase(thinking) } : {}),
    ...(cacheControl !== undefined && { cacheControl }),
    ...options.providerOptions?.anthropic,
  };

  function send(address: string, init: RequestInit): Promise<Response> {
    const body =
      Object.keys(fields).length > 0 ? JSON.stringify({ ...JSON.parse(String(init.body)), ...fields }) : init.body;
    // A redirect would carry the key's header to another host.
    return (options.fetch ?? fetch)(address + url.search, { ...init, body, redirect: 'manual' });
  }

  let model: AiSdkModel | undefined;
  function load(): AiSdkModel {
    const sdk = requireOptional(requirePackage, 'anthropic:', '@ai-sdk/anthropic');
    return sdk.createAnthropic({ apiKey, baseURL: url.origin + url.pathname, fetch: send })(target.model);
  }

  const providerOptions = { ...options.providerOptions, anthropic };
  const native = { ...target, sender: 'ai-sdk:anthropic.messages', options: { ...options, providerOptions } };
  return aiSdkModel(() => (model ??= load()), native);
}
