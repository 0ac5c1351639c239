const plain = (text: string): string =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
    .trim();

/** The items that have every word of the query. A whole name comes first, then its start, its words, and the rest. */
export function ranked<Item>(
  items: Item[],
  query: string,
  describe: (item: Item) => { names: string[]; text?: string },
): Item[] {
  const words = plain(query).split(' ');
  const phrase = words.join('');
  if (phrase === '') return items;
  const hasWords = (text: string): boolean => words.every((word) => text.includes(word));
  const tests = [
    (name: string): boolean => name === phrase,
    (name: string): boolean => name.startsWith(phrase),
    hasWords,
  ];
  const ranks = items.map((item) => {
    const { names, text = '' } = describe(item);
    const joined = names.map((name) => plain(name).replaceAll(' ', ''));
    const rank = tests.findIndex((test) => joined.some(test));
    return { item, rank: rank < 0 && hasWords(`${joined.join(' ')} ${text.toLowerCase()}`) ? tests.length : rank };
  });
  return ranks
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}
