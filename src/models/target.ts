import { UsageError } from '../errors';
import type { ChatModelOptions } from './model-options';
import { presetFor, PRESETS } from './presets';
import type { Preset } from './presets';

/** Which model is meant, and how it is spoken to. */
export interface ModelTarget {
  provider: string;
  model: string;
  preset: Preset;
  /** The name on provider data that came from here, and may go back here. */
  sender: string;
  options: ChatModelOptions;
}

/** A model that a spec names, whose address is known. */
export interface Target extends ModelTarget {
  api: 'chat' | 'responses' | 'messages';
  url: URL;
}

export function resolveTarget(spec: string, options: ChatModelOptions): Target {
  if (typeof spec !== 'string') {
    throw new UsageError('initChatModel takes provider:model, or an AI SDK model of specification v3 or v4.');
  }
  const [prefix, ...rest] = spec.split(':');
  const provider = prefix.trim().toLowerCase();
  const model = rest.join(':').trim();
  if (!Object.hasOwn(PRESETS, provider) || model === '') {
    throw new UsageError(
      `Cannot read the model ${JSON.stringify(spec)}. Write provider:model, such as "ollama:qwen3". ` +
        `The providers are ${Object.keys(PRESETS).join(', ')}.`,
    );
  }
  const preset = presetFor(provider, model);
  const url = resolveURL(provider, preset, options);
  // With no address of its own, a preset stands for many hosts, which must not see each other's data.
  const sender = preset.baseURL ? provider : `${provider}:${url.host}${url.pathname.replace(/\/+$/, '')}`;
  // A client speaks only OpenAI's protocol.
  const api = options.api ?? (options.client && preset.api === 'messages' ? 'chat' : preset.api) ?? 'chat';
  return { provider, model, preset, api, url, sender, options };
}

export class MissingKeyError extends UsageError {}

/** The key from the options or the provider's own variable. A client that the user brings has its own. */
export function resolveKey({ provider, preset, options }: Target): string | undefined {
  const key = options.apiKey?.trim();
  if (key) return key;
  if (options.client) {
    const { apiKey } = options.client;
    if (provider === 'openai' || !apiKey || apiKey !== readVariable('OPENAI_API_KEY')) return undefined;
    throw new UsageError(
      `The client would send the key from OPENAI_API_KEY to ${provider}. ` +
        'Give the client a key of its own or, if that key is meant, pass it to initChatModel as apiKey.',
    );
  }
  const found = preset.keyVariables.map(readVariable).find(Boolean);
  if (found || preset.keyOptional) return found;
  throw new MissingKeyError(
    `No API key for ${provider}. Set ${preset.keyVariables[0]}, or pass apiKey to initChatModel.`,
  );
}

function resolveURL(provider: string, preset: Preset, options: ChatModelOptions): URL {
  const { baseURLVariable: variable } = preset;
  const address =
    options.baseURL?.trim() ??
    options.client?.baseURL ??
    (variable && readVariable(variable)) ??
    (options.strict ? preset.strictBaseURL : undefined) ??
    preset.baseURL;
  const url = address && URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError(
      `${provider} needs an address that starts with http:// or https:// and holds no user name or password. ` +
        `Pass baseURL to initChatModel${variable ? `, or set ${variable}` : ''}.`,
    );
  }
  if (preset.basePath && url.pathname === '/') url.pathname = preset.basePath;
  return url;
}

function readVariable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
