/** A provider's block of reasoning. In a stored one, `span` stands for text that `message.reasoning` already holds. */
export interface ReasoningBlock {
  text?: string;
  span?: [start: number, end: number];
  [field: string]: unknown;
}

export function withSpans(blocks: readonly ReasoningBlock[], reasoning: string): ReasoningBlock[] {
  let from = 0;
  return blocks.map((block) => {
    const { text, ...rest } = block;
    const start = text ? reasoning.indexOf(text, from) : -1;
    if (!text || start < 0) return block;
    from = start + text.length;
    return { ...rest, span: [start, from] };
  });
}

/** Leaves out a block whose text the application has since removed, as its signature would no longer match. */
export function withTexts(blocks: readonly ReasoningBlock[], reasoning = ''): ReasoningBlock[] {
  return blocks.flatMap(({ span, ...block }) => {
    if (!span) return [block];
    return span[1] <= reasoning.length ? [{ ...block, text: reasoning.slice(...span) }] : [];
  });
}
