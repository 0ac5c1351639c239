import { searchTerms } from '../../src/search/search-terms';
import { cosineSimilarity } from '../../src/search/similarity';

it.each([
  ['Booking COURSES', ['book', 'cours']],
  ['list_open-orders', ['list', 'open', 'order']],
  ['getHTTPBody', ['get', 'http', 'bodi', 'gethttpbodi']],
  ['URLs', ['url']],
  ['Ｃａｆé cafe\u0301', ['cafe', 'cafe']],
  ['東京都 mp3猫', ['東京', '京都', 'mp3', '猫']],
  ['%_"\0\ud800', []],
])('searchTerms splits %j', (text, terms) => {
  expect(searchTerms(text)).toEqual(terms);
});

it('searchTerms drops marks that are stacked beyond any language', () => {
  expect(searchTerms(`ж${'\u0301\u0316'.repeat(100_000)}`)[0]).toHaveLength(31);
});

it('cosineSimilarity compares directions, and refuses vectors of different lengths', () => {
  const others = [3, -3, 0].map((x) => [x, 0]);
  expect(others.map((other) => cosineSimilarity([1, 0], other))).toEqual([1, -1, 0]);
  expect(() => cosineSimilarity([1], [1, 2])).toThrow('vectors of one length');
});
