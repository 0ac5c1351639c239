/** Tokens as the provider counted them. What it did not report is 0. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
  /** The part of `inputTokens` that came from the provider's prompt cache. */
  cachedTokens: number;
  /** The part of `inputTokens` that was written to that cache. Absent unless the provider reported some. */
  cacheWriteTokens?: number;
  /** The part of `outputTokens` that went into reasoning. */
  reasoningTokens: number;
}

export const NO_USAGE: Usage = Object.freeze({
  inputTokens: 0,
  outputTokens: 0,
  totalTokens: 0,
  cachedTokens: 0,
  reasoningTokens: 0,
});

export function addUsage(total: Usage, more: Partial<Usage> = {}): Usage {
  const { inputTokens = 0, outputTokens = 0, totalTokens = inputTokens + outputTokens } = more;
  const sum: Usage = {
    inputTokens: total.inputTokens + inputTokens,
    outputTokens: total.outputTokens + outputTokens,
    totalTokens: total.totalTokens + totalTokens,
    cachedTokens: total.cachedTokens + (more.cachedTokens ?? 0),
    reasoningTokens: total.reasoningTokens + (more.reasoningTokens ?? 0),
  };
  const cacheWriteTokens = (total.cacheWriteTokens ?? 0) + (more.cacheWriteTokens ?? 0);
  if (cacheWriteTokens > 0) sum.cacheWriteTokens = cacheWriteTokens;
  return sum;
}
