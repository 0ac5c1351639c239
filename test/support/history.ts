/** What providers demand: ids are unique, and each call is directly followed by its one result, in order. */
export function expectValidHistory(messages) {
  const ids = [];
  let open = [];
  for (const message of messages) {
    if (message.role === 'tool') {
      if (message.toolCallId !== open.shift()) throw new Error(`The result ${message.toolCallId} is out of place.`);
      continue;
    }
    expect(open).toEqual([]);
    open = (message.toolCalls ?? []).map((call) => call.id);
    ids.push(...open);
  }
  expect(open).toEqual([]);
  expect(ids).not.toContain('');
  expect(new Set(ids).size).toBe(ids.length);
}

export const resultsOf = (messages) => messages.filter((message) => message.role === 'tool');

export const contentsOf = (messages) => resultsOf(messages).map((message) => message.content);
