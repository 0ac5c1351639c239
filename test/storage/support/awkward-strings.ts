import { createHash } from 'node:crypto';

/** Text that does not compress, so that it cannot slip under an index's size limit. */
const long = createHash('shake256', { outputLength: 6000 }).update('long').digest('hex');

/** All different, and many of them alike under some escaping, collation or normalisation. */
export const awkwardStrings = [
  ...[
    '',
    ' ',
    'a',
    'A',
    'a ',
    'a.b',
    'a/b',
    'a%',
    'a_',
    '%',
    '_',
    '%25',
    '~',
    '~k',
    '~~k',
    '{"key":"',
    '$',
    '#',
    '$now',
    '$1',
    '?1',
  ],
  ...["'", '"', '","', '\\', '\\u0000', "'; DROP TABLE toolwright_items; --", '{a,b}', 'NULL', '1', '1.0', '\r\n'],
  ...['\0', 'a\0', 'a\0b', '\x7f', '\ud800', '\udc00', '\ufffd', '\uffff', '😀', '\u00e9', 'e\u0301', '日本語'],
  ...['__proto__', 'constructor', `${long}a`, `${long}b`, '😀'.repeat(2000)],
];
