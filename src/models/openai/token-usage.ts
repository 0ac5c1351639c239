import type { Usage } from '../../messages/usage';

interface InputDetails {
  cached_tokens?: number;
  cache_write_tokens?: number;
}

/** Token counts under the names of either API. */
export interface WireUsage {
  prompt_tokens?: number;
  input_tokens?: number;
  completion_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  num_cached_tokens?: number;
  prompt_tokens_details?: InputDetails;
  input_tokens_details?: InputDetails;
  completion_tokens_details?: { reasoning_tokens?: number };
  output_tokens_details?: { reasoning_tokens?: number };
}

export function readUsage(usage: WireUsage | undefined): Usage {
  const inputTokens = count(usage?.prompt_tokens ?? usage?.input_tokens);
  const counted = count(usage?.completion_tokens ?? usage?.output_tokens);
  // Gemini and xAI count thinking in the total, but not in the completion.
  const uncounted = inputTokens > 0 ? Math.max(0, count(usage?.total_tokens) - inputTokens - counted) : 0;
  const outputTokens = counted + uncounted;
  const input = usage?.prompt_tokens_details ?? usage?.input_tokens_details;
  const output = usage?.completion_tokens_details ?? usage?.output_tokens_details;
  const read: Usage = {
    inputTokens,
    outputTokens,
    totalTokens: count(usage?.total_tokens) || inputTokens + outputTokens,
    cachedTokens: count(input?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? usage?.num_cached_tokens),
    reasoningTokens: count(output?.reasoning_tokens) || uncounted,
  };
  if (input?.cache_write_tokens) read.cacheWriteTokens = count(input.cache_write_tokens);
  return read;
}

function count(tokens: unknown): number {
  return Number(tokens) || 0;
}
