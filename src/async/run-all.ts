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
