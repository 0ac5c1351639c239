import { brotliCompressSync, gzipSync } from 'node:zlib';
import { WebToolkit } from 'toolwright/toolkits';
import { rejection } from '../support/script';
import { caller, eventually } from './support/calling';
import { answer, serve } from './support/loopback';

const web = (options = {}) => caller(new WebToolkit({ allowAddresses: ['127.0.0.1'], timeoutMs: 30_000, ...options }));
const HTML = { 'content-type': 'text/html' };

test('gives a page as readable text, with links that can be fetched', async () => {
  const page = `<html><head><title>Tea</title><style>p {}</style></head><body><nav>Menu</nav><script>run()</script>
    <h1>Green tea</h1><p>Caf&eacute; <a href="../more?a=1">prices</a><span hidden>unseen</span></p>
    <table><tr><th>Cups</th><th>Price</th></tr><tr><td>1</td><td>20</td></tr></table></body></html>`;
  const { url } = await serve((request, response) =>
    (request.url === '/' ? answer('', { location: '/tea/green/' }, 302) : answer(page, HTML))(request, response),
  );
  const text = await web().ok('fetch_page', { url: ` ${url} ` });
  expect(text).toBe(`Tea\n\nGreen tea\n\nCafé prices [${url}/tea/more?a=1]\n\nCups | Price\n1 | 20`);
});

test.each([
  ['gzip', gzipSync('café'), { 'content-encoding': 'gzip' }],
  ['Brotli', brotliCompressSync('café'), { 'content-encoding': 'br' }],
  ['Latin-1', Buffer.from('café', 'latin1'), { 'content-type': 'Text/Plain; Charset="ISO-8859-1"' }],
])('reads %s', async (_name, body, headers) => {
  const { port } = await serve(answer(body, headers));
  expect(await web().ok('fetch_page', { url: `http://localhost:${port}` })).toBe('café');
});

test('reads the signs that windows-1252 adds to Latin-1', async () => {
  const body = Buffer.from([0x93, 0x80, 0x35, 0x94]);
  const { url } = await serve(answer(body, { 'content-type': 'text/plain; charset=windows-1252' }));
  expect(await web().ok('fetch_page', { url })).toBe('“€5”');
});

test('does not run raised, lowered or struck-out figures together with others', async () => {
  const { url } = await serve(answer('<p>10<sup>3</sup> or 101<sub>2</sub> for <del>9</del>8</p>', HTML));
  expect(await web().ok('fetch_page', { url })).toBe('10^3 or 101_2 for ~~9~~8');
});

test('a long page comes in parts', async () => {
  const { url } = await serve(answer('abcdef'));
  expect(await web({ maxOutputChars: 4 }).ok('fetch_page', { url })).toMatch(/^abcd\n.*offset 4/);
  expect(await web({ maxOutputChars: 4 }).ok('fetch_page', { url, offset: 4 })).toBe('ef');
});

test('by default, no spelling of loopback is connected to', async () => {
  const server = await serve(answer('private'));
  const hosts = ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'];
  for (const start of [...hosts.map((host) => `http://${host}`), 'https://localhost', 'localhost']) {
    expect(await caller(WebToolkit).error('fetch_page', { url: `${start}:${server.port}/` })).toMatch(/not allowed/);
  }
  expect(server.connections).toBe(0);
});

test('a redirect is held to the same rule', async () => {
  const inner = await serve(answer('private'), '127.0.0.2');
  const outer = await serve(answer('', { location: inner.url }, 307));
  expect(await web().error('fetch_page', { url: outer.url })).toMatch(/not allowed/);
  expect(inner.connections).toBe(0);
  expect(await web({ allowAddresses: ['127.0.0.0/30'] }).ok('fetch_page', { url: outer.url })).toBe('private');
});

const flood = (_request, response) => {
  const write = () => response.write('x'.repeat(2 ** 16), (error) => error || write());
  write();
};

test.each([
  ['endless redirects', answer('', { location: '/' }, 302), /more than 5 redirects/],
  ['a redirect to a file', answer('', { location: 'file:///absent.txt' }, 302), /Only valid http/],
  ['a status', answer('Gone', {}, 404), /status 404/],
  ['an image', answer('GIF', { 'content-type': 'image/gif' }), /image\/gif, not text/],
  ['binary data', answer('\0\x01'), /binary/],
  ['an endless body', flood, /larger than the limit/],
  [
    'a compression bomb',
    answer(gzipSync(Buffer.alloc(2e7, 'x')), { 'content-encoding': 'gzip' }),
    /larger than the limit/,
  ],
  ['broken compression', answer('plain', { 'content-encoding': 'gzip' }), /failed \(Z_DATA_ERROR\)/],
  ['an unknown charset', answer('x', { 'content-type': 'text/plain; charset=none' }), /ENCODING_NOT_SUPPORTED/],
  ['a cut body', (request, response) => response.write('half', () => request.socket.destroy()), /ECONNRESET/],
  [
    'a change of protocol',
    (request) => request.socket.write('HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n'),
    /closed/,
  ],
])('explains %s, and closes the connection', async (_name, handle, message) => {
  const server = await serve(handle);
  expect(await web().error('fetch_page', { url: server.url })).toMatch(message);
  await eventually(() => server.open === 0);
});

test.each([
  ['no answer', () => {}],
  ['a slow body', (_request, response) => response.write('a')],
  ['a slow body of no stated length', (request) => request.socket.write('HTTP/1.0 200 OK\r\n\r\na')],
  ['HTML that is slow to parse', answer('<b>'.repeat(1e6), HTML)],
])('stops at the time limit for %s', async (_name, handle) => {
  const { url } = await serve(handle);
  expect(await web({ timeoutMs: 300 }).error('fetch_page', { url })).toMatch(/time limit of 300 ms/);
});

test('an abort closes the connection', async () => {
  const controller = new AbortController();
  const server = await serve(() => controller.abort());
  const call = web({ timeoutMs: 120_000 }).call('fetch_page', { url: server.url }, { signal: controller.signal });
  expect((await rejection(call)).name).toBe('AbortError');
  await eventually(() => server.open === 0);
});

test('refuses other schemes, and a password in the URL', async () => {
  const server = await serve(answer('private'));
  for (const url of ['file:///absent.txt', 'data:text/plain,x', 'not a URL', `http://a:b@127.0.0.1:${server.port}`]) {
    expect(await web().error('fetch_page', { url })).toMatch(/can(not)? be fetched/);
  }
  expect(server.connections).toBe(0);
});
