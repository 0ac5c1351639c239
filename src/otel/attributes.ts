import type { Attributes } from '@opentelemetry/api';
import { ModelError } from '../index';
import type { ChatModel, ModelReply, ToolMessage, Usage } from '../index';

/** The presets that the conventions know by another name. */
const PROVIDER_NAMES = new Map([
  ['azure', 'azure.ai.openai'],
  ['gemini', 'gcp.gemini'],
  ['mistral', 'mistral_ai'],
]);

export function modelAttributes({ info }: ChatModel): Attributes {
  const provider = info?.provider ?? 'custom';
  const name = PROVIDER_NAMES.get(provider) ?? provider;
  return { 'gen_ai.provider.name': name, ...(info && { 'gen_ai.request.model': info.model }) };
}

export function serverAttributes({ info }: ChatModel): Attributes {
  if (!info?.origin || !URL.canParse(info.origin)) return {};
  const { hostname, port, protocol } = new URL(info.origin);
  const usualPort = protocol === 'https:' ? 443 : 80;
  return { 'server.address': hostname.replace(/^\[|\]$/g, ''), 'server.port': Number(port || usualPort) };
}

export function replyAttributes({ id, model, finish, usage }: ModelReply): Attributes {
  return {
    ...usageAttributes(usage),
    'gen_ai.response.id': id,
    'gen_ai.response.model': model,
    'gen_ai.response.finish_reasons': [finish],
  };
}

/** A count of 0 means that the provider gave none, so it is left out. */
export function usageAttributes(usage: Partial<Usage> | undefined): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage?.inputTokens || undefined,
    'gen_ai.usage.output_tokens': usage?.outputTokens || undefined,
    'gen_ai.usage.cache_read.input_tokens': usage?.cachedTokens || undefined,
    'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWriteTokens || undefined,
    'gen_ai.usage.reasoning.output_tokens': usage?.reasoningTokens || undefined,
  };
}

/** A word for `error.type`, which never comes from the error's message. */
export function errorType(error: unknown): string {
  if (error instanceof ModelError && error.status !== undefined && error.status >= 400) return String(error.status);
  const { name, constructor } = Object(error) as Partial<Error>;
  const type = name === 'Error' ? constructor?.name : name;
  return typeof type === 'string' && /^[\w.]{1,64}$/.test(type) && 'stack' in Object(error) ? type : '_OTHER';
}

export function resultErrorType({ outcome }: ToolMessage, isKnownTool: boolean): string {
  if (!isKnownTool) return 'unknown_tool';
  return outcome === 'unknown' ? 'unknown_outcome' : 'tool_error';
}
