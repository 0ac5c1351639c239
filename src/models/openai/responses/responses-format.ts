import type { Target } from '../../target';
import type { WireFormat } from '../wire-format';
import { responsesHistory } from './responses-history';
import { ResponsesReader } from './responses-reader';

/** The Responses API, used without state: the provider stores nothing, and every request holds the whole history. */
export function responsesFormat(target: Target): WireFormat {
  const { model, preset, options } = target;
  const own = preset.params?.responses;
  const include = own?.include && [...new Set([own.include, options.params?.include ?? []].flat())];
  return {
    path: '/responses',
    historyField: 'input',
    fields: (streamed, format) => ({
      model,
      stream: streamed || undefined,
      store: false,
      temperature: options.temperature,
      max_output_tokens: options.maxTokens,
      ...own,
      ...options.params,
      ...(Array.isArray(include) && { include }),
      ...(format && { text: { ...(options.params?.text as object), format: { type: 'json_schema', ...format } } }),
    }),
    // Left out, `strict` would mean true wherever the schema allows it.
    tool: (tool) => ({ type: 'function', ...tool }),
    namedChoice: (name) => ({ type: 'function', name }),
    history: responsesHistory(target),
    reader: () => new ResponsesReader(target),
  };
}
