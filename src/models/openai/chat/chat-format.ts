import type { Target } from '../../target';
import type { WireFormat } from '../wire-format';
import { chatHistory } from './chat-history';
import { ChatReader } from './chat-reader';

/** Chat Completions. */
export function chatFormat(target: Target): WireFormat {
  const { model, preset, options } = target;
  return {
    path: '/chat/completions',
    historyField: 'messages',
    fields: (streamed, format) => ({
      model,
      stream: streamed || undefined,
      stream_options: preset.noStreamOptions ? undefined : { include_usage: true },
      temperature: options.temperature,
      [preset.maxTokensField ?? 'max_tokens']: options.maxTokens,
      ...preset.params?.chat,
      ...options.params,
      ...(format && { response_format: { type: 'json_schema', json_schema: format } }),
    }),
    tool: ({ name, description, parameters, strict }) => ({
      type: 'function',
      function: { name, description, parameters, strict: strict || undefined },
    }),
    namedChoice: (name) => ({ type: 'function', function: { name } }),
    history: chatHistory(target),
    reader: (request) => new ChatReader(target, request),
  };
}
