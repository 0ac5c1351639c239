import type { Message, ToolCall } from '../messages/message';

/** The most calls that one reply may hold. Past it, none of them runs. */
export const MAX_CALLS = 1000;

/**
 * Runs `work` on every item, at most `limit` at a time, and waits for all of it even when some fails.
 * Then it rejects with the failure of the earliest item, if there is one.
 */
export function runAll<Item>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<void>,
  limit = Infinity,
): Promise<void> {
  if (items.length <= 1) return items.length === 1 ? work(items[0], 0) : Promise.resolve();
  return new Promise((resolve, reject) => {
    let [started, unfinished] = [0, items.length];
    let failure: { index: number; error: unknown } | undefined;
    const finish = (): void => {
      if (started < items.length) start(started++);
      if (--unfinished > 0) return;
      if (failure) reject(failure.error);
      else resolve();
    };
    const start = (index: number): void =>
      void work(items[index], index).then(finish, (error: unknown) => {
        if (!failure || index < failure.index) failure = { index, error };
        finish();
      });
    while (started < Math.min(limit, items.length)) start(started++);
  });
}

export function asOneOfTooMany(call: ToolCall): ToolCall {
  return { ...call, args: {}, problem: `A reply may hold at most ${MAX_CALLS} calls, so none of its calls was run.` };
}

/** The calls since the last user message whose outcome is unknown. */
export function unknownCallsIn(messages: readonly Message[]): ToolCall[] {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
  const ids = new Set(
    turn.flatMap((message) => (message.role === 'tool' && message.outcome ? message.toolCallId : [])),
  );
  if (ids.size === 0) return [];
  return turn.flatMap(
    (message) => (message.role === 'assistant' && message.toolCalls?.filter(({ id }) => ids.has(id))) || [],
  );
}
