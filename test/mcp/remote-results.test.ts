import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { textOf } from 'toolwright';
import { listening } from './support/closing';
import { PIXEL } from './support/pixel';
import { connected, listed, offering, text } from './support/remote';

const { answerTo } = require('./support/literal-server.cjs');

const resultOf = async (answer) =>
  (await connected({ transport: await offering([listed('ask')], () => answer) })).call('ask');
const image = (mimeType, bytes) => ({ type: 'image', mimeType, data: Buffer.from(bytes).toString('base64') });
const PNG = Buffer.from(PIXEL, 'base64');

describe('structured content', () => {
  const rows = [{ id: 'p-71', city: 'Tromsø' }, { id: 2 }];
  const long = 'A line that is long enough to be worth leaving out.';

  test.each([
    ['the same JSON', [JSON.stringify({ rows }, null, 2)], { rows }],
    ['the JSON with other escapes and order', ['{"b": 1.0, "a": "\\u00f8"}'], { a: 'ø', b: 1 }],
    ['a sentence and the JSON', [`Found:\n${JSON.stringify({ rows }, null, 1)}`], { rows }],
    ['what it wraps', [JSON.stringify(rows)], { rows }],
    ['each item that it wraps', rows.map((row) => JSON.stringify(row)), { result: rows }],
    ['the text that it wraps', ['[1]'], { content: '[1]' }],
    ['the number that it wraps', ['5'], { result: 5 }],
    ['anything, and it is empty', ['Saved.'], {}],
  ])('is not repeated when the content is %s', async (_, texts, structuredContent) => {
    const { content, artifact } = await resultOf({ content: texts.map(text), structuredContent });
    expect([content, artifact]).toEqual([textOf(texts.map(text) as any), structuredContent]);
  });

  test.each([
    ['Found 1 row.', { ids: [1] }, '{"ids":[1]}'],
    ['5', { low: 5, high: 5 }, '{"low":5,"high":5}'],
    [long, { body: long, next: 'p2' }, '{"body":"[as above]","next":"p2"}'],
  ])('follows the text %j, which does not hold it', async (said, structuredContent, added) => {
    const { content } = await resultOf({ content: [text(said)], structuredContent });
    expect(content).toBe(textOf([text(said), text(added)] as any));
  });

  test('never puts the bytes of an image in text', async () => {
    const content = [image('image/png', PNG)];
    expect((await resultOf({ content, structuredContent: { content } })).content).toHaveLength(1);
    const more = await resultOf({ content, structuredContent: { shot: PIXEL, width: 1 } });
    expect(textOf(more.content)).toContain('{"shot":"[as above]","width":1}');
  });

  test('comes with an error too', async () => {
    const answer = { isError: true, content: [text('Refused.')], structuredContent: { retryAfter: 30 } };
    expect(await resultOf(answer)).toMatchObject({
      status: 'error',
      content: expect.stringContaining('"retryAfter":30'),
    });
  });

  test("warns of integers that the application's own transport may have rounded", async () => {
    expect((await resultOf({ content: [], structuredContent: { id: 2 ** 60 } })).content).toMatch(
      /may have been rounded/,
    );
  });
});

describe('media', () => {
  test.each([
    ['no bytes', image('image/png', ''), /image\/png, 0 bytes\) is broken/],
    ['a page of HTML', image('image/jpeg', '<html>Not found</html>'), /is broken or of another type/],
    ['half a PNG', image('image/png', PNG.subarray(0, 40)), /is broken/],
    ['half a JPEG', image('image/jpeg', [0xff, 0xd8, 0xff, 0xe0, 0, 16]), /is broken/],
    ['half a WebP', image('image/webp', 'RIFFzz\0\0WEBPVP8 '), /is broken/],
    ['no base64', { type: 'image', mimeType: 'image/png', data: '<html>' }, /malformed/],
    ['no data', { type: 'image', mimeType: 'image/png' }, /malformed/],
  ])('with %s become a note, and the rest of the result stays', async (_, block, note) => {
    const { status, content } = await resultOf({ content: [text('Taken.'), block] });
    expect(status).toBe('success');
    expect(textOf(content)).toMatch(/^Taken\./);
    expect(textOf(content)).toMatch(note);
    expect(JSON.stringify(content)).not.toContain('data:');
  });

  test('that are sound get the type of their bytes', async () => {
    const blob = btoa('%PDF-1.4\n%%EOF');
    const content = [image('image/jpeg', PNG), { type: 'resource', resource: { uri: 'file:///a.pdf', blob } }];
    expect((await resultOf({ content })).content).toEqual([
      { type: 'image', url: `data:image/png;base64,${PIXEL}` },
      { type: 'file', mediaType: 'application/pdf', url: `data:application/pdf;base64,${blob}` },
    ]);
  });
});

const overHttp = (type, frame) => async () => ({
  clientOptions: { versionNegotiation: { mode: 'legacy' } },
  url: await listening(async (request, response) => {
    const answer = request.method === 'POST' && answerTo(await json(request));
    if (answer) response.writeHead(200, { 'content-type': type }).end(frame(answer));
    else response.writeHead(request.method === 'POST' ? 202 : 405).end();
  }),
});

describe.each([
  ['stdio', async () => ({ command: process.execPath, args: [join(__dirname, 'support/literal-server.cjs')] })],
  ['HTTP with JSON', overHttp('application/json', (answer) => answer.replace('{', '{\n  '))],
  [
    'HTTP with events',
    overHttp('text/event-stream', (answer) => `id: 12345678901234567890\r\ndata: ${answer}\r\n\r\n`),
  ],
])('over %s', (_, target) => {
  test('large integers stay exact, and are shown once', async () => {
    const { call } = await connected(await target());
    const data = '{"id":9007199254740993,"note":"\\" 9007199254740993 é","small":-9007199254740991,"mass":5.97e24}';
    const alone = await call('say', { result: `{"content":[],"structuredContent":${data}}` });
    expect(alone.artifact).toEqual({ ...JSON.parse(data), id: '9007199254740993' });
    expect(alone.content).toBe(JSON.stringify(alone.artifact));
    const result = `{"content":${JSON.stringify([text(data)])},"structuredContent":${data}}`;
    expect((await call('say', { result })).content).toBe(data);
  });

  test('a result past the limit fails alone, with its cause', async () => {
    const { call } = await connected(await target());
    const result = JSON.stringify({ content: [text('FILL')], structuredContent: { id: 0 } });
    const fills = [{ fill: 34e6 }, { fill: 34e6, idLast: true }, { fill: 1 }];
    const tooLarge = { outcome: 'unknown', content: expect.stringContaining('larger than the limit of 32 MiB') };
    expect(await Promise.all(fills.map((more) => call('say', { result, ...more })))).toMatchObject([
      tooLarge,
      tooLarge,
      { status: 'success' },
    ]);
  });
});
