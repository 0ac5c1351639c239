import type { CallOptions, PromptMessage } from './language-model';

/** Models whose thinking is bound to the prompt, tools and messages before it: Fable from 5.1, the others from 5.5. */
const BINDS_THINKING = /claude-(fable-5-[1-9]|(opus|sonnet)-5-[5-9]|[a-z]+-[6-9])(?!\d)/;

/** How a host or a package says that it does not know the setting for that. */
export const LACKS_BINDING =
  /block_binding: extra|thinking-binding.*anthropic-beta|invalid (beta|anthropic provider options)/i;

/** Whether a provider is the AI SDK's for Anthropic's protocol, on whichever host. */
export function speaksAnthropic(provider: string): boolean {
  return /(^|\.)anthropic(\.|$)/.test(provider);
}

/** Marks the prompt for the cache: the system prompt, which conversations share, and the end. */
export function withCaching(call: CallOptions, provider: string): CallOptions {
  const own: Record<string, unknown> = { cacheControl: { type: 'ephemeral' }, ...call.providerOptions?.anthropic };
  const { cacheControl, ...others } = own;
  // Not every host takes the mark at the top of a request.
  const isAtTop = Boolean(cacheControl) && provider.startsWith('anthropic');
  const system = call.prompt.findLastIndex(({ role }) => role === 'system');
  const end = isAtTop ? -1 : call.prompt.findLastIndex(({ role }) => role !== 'assistant');
  const marked = (message: PromptMessage, index: number): PromptMessage =>
    cacheControl && (index === system || index === end)
      ? { ...message, providerOptions: { anthropic: { cacheControl } } }
      : message;
  const providerOptions = { ...call.providerOptions, anthropic: isAtTop ? own : others };
  return { ...call, prompt: call.prompt.map(marked), providerOptions };
}

/** Has Claude drop earlier thinking that a change of tools, prompt or history has outdated, and not refuse it. */
export function withLooseBinding(call: CallOptions, modelId: string): CallOptions {
  const own = call.providerOptions?.anthropic;
  const thinking = own?.thinking as { type?: string } | undefined;
  if (!BINDS_THINKING.test(modelId) || (thinking?.type ?? 'adaptive') !== 'adaptive') return call;
  const loose = { blockBinding: { prefixMismatchBehavior: 'drop_block' }, ...thinking };
  return { ...call, providerOptions: { ...call.providerOptions, anthropic: { ...own, thinking: loose } } };
}
