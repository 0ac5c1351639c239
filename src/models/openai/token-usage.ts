import type { Usage } from '../../messages/usage';

/** Token counts under the names of either API. */
export interface WireUsage {
  prompt_tokens?: number;
  input_tokens?: number;
  completion_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number };
  input_tokens_details?: { cached_tokens?: number };
  completion_tokens_details?: { reasoning_tokens?: number };
  output_tokens_details?: { reasoning_tokens?: number };
}

export function readUsage(usage: WireUsage | undefined): Usage {
  const inputTokens = count(usage?.prompt_tokens ?? usage?.input_tokens);
  const outputTokens = count(usage?.completion_tokens ?? usage?.output_tokens);
  const input = usage?.prompt_tokens_details ?? usage?.input_tokens_details;
  const output = usage?.completion_tokens_details ?? usage?.output_tokens_details;
  return {
    inputTokens,
    outputTokens,
    totalTokens: count(usage?.total_tokens) || inputTokens + outputTokens,
    cachedTokens: count(input?.cached_tokens ?? usage?.prompt_cache_hit_tokens),
    reasoningTokens: count(output?.reasoning_tokens),
  };
}

function count(tokens: unknown): number {
  return Number(tokens) || 0;
}
